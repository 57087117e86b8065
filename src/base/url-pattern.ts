/** A glob, a RegExp or a predicate, as `page.route` takes them. */
export type UrlPattern = string | RegExp | ((url: URL) => boolean);

export function urlMatcher(pattern: UrlPattern, baseURL?: string): (url: URL) => boolean {
  if (typeof pattern === 'function') return pattern;
  // Unlike `test`, `search` keeps no state in a global RegExp.
  if (pattern instanceof RegExp) return (url) => url.href.search(pattern) >= 0;
  const expression = new RegExp(`^${globSource(absoluteGlob(pattern, baseURL))}$`);
  return (url) => expression.test(url.href) || expression.test(url.href.replace(/^ws/, 'http'));
}

/** A path is relative to `baseURL`. Without one, a path that starts with `/` is on any origin. */
function absoluteGlob(glob: string, baseURL: string | undefined): string {
  if (glob.startsWith('/')) return (baseURL ? new URL(baseURL).origin : '*://*') + glob;
  if (!baseURL || /^\*|^[^/]*:\/\//.test(glob)) return glob;
  return glob.replace(/^(?:\.\.?\/)*/, (folder) => new URL(folder || '.', baseURL).href);
}

function globSource(glob: string): string {
  return glob.replace(/\\(.)|\/\*\*\/|\*\*?|\{([^{}]*)\}|[^\w]/g, (part, escaped?: string, options?: string) => {
    if (options !== undefined) return `(?:${options.split(',').map(globSource).join('|')})`;
    if (part === '/**/') return '/(?:.*/)?';
    if (part === '**') return '.*';
    if (part === '*') return '[^/]*';
    return (escaped ?? part).replace(/[^\w]/, '\\$&');
  });
}
