/** A glob, a RegExp or a predicate, as `page.route` takes them. */
export type UrlPattern = string | RegExp | ((url: URL) => boolean);

/** A glob that starts with `/` is relative to `baseURL`. Without one, it matches on any origin. */
export function urlMatcher(pattern: UrlPattern, baseURL?: string): (url: URL) => boolean {
  if (typeof pattern === 'function') return pattern;
  // Unlike `test`, `search` keeps no state in a global RegExp.
  if (pattern instanceof RegExp) return (url) => url.href.search(pattern) >= 0;
  const origin = pattern.startsWith('/') ? (baseURL ? new URL(baseURL).origin : '*://*') : '';
  const expression = new RegExp(`^${globSource(origin + pattern)}$`);
  return (url) => expression.test(url.href) || expression.test(url.href.replace(/^ws/, 'http'));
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
