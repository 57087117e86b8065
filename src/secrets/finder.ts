/** The start and the end of a secret in a text. */
export type Span = [from: number, to: number];

/** Gives the secrets of one kind in a text, in their order. */
export type Finder = (text: string) => Span[];

/**
 * Finds each match, or its group `secret` if it has one. `accepts` is also given the group `name`.
 * A pattern must need no more than linear time: a body may have many megabytes.
 */
export function finderOf(pattern: RegExp, accepts: (secret: string, name: string) => boolean = () => true): Finder {
  const everywhere = new RegExp(pattern, `${pattern.flags.replace(/[dgy]/g, '')}dg`);
  return (text) => {
    const spans: Span[] = [];
    for (const { indices, groups } of text.matchAll(everywhere)) {
      const [from, to] = indices!.groups?.secret ?? indices![0]!;
      if (to > from && accepts(text.slice(from, to), groups?.name ?? '')) spans.push([from, to]);
    }
    return spans;
  };
}

export function valuesFound(text: string, finders: readonly Finder[]): string[] {
  return finders.flatMap((find) => find(text).map((span) => text.slice(...span)));
}

/** Puts `mask` in the place of each secret. Those that overlap become one. */
export function replaceFound(text: string, finders: readonly Finder[], mask: (secret: string) => string): string {
  const merged: Span[] = [];
  for (const [from, to] of finders.flatMap((find) => find(text)).sort(([one], [other]) => one - other)) {
    const last = merged.at(-1);
    if (last && from < last[1]) last[1] = Math.max(last[1], to);
    else merged.push([from, to]);
  }
  let [result, at] = ['', 0];
  for (const [from, to] of merged) [result, at] = [result + text.slice(at, from) + mask(text.slice(from, to)), to];
  return result + text.slice(at);
}
