/** `count(1, 'run')` is "1 run", and `count(1200, 'run')` is "1,200 runs". */
export function count(amount: number, noun: string, plural = `${noun}s`): string {
  // The first number that a process formats costs it 20 ms.
  return `${amount < 1000 ? amount : amount.toLocaleString('en-US')} ${amount === 1 ? noun : plural}`;
}

// Made at its first use, as every worker imports this file.
let list: Intl.ListFormat | undefined;

/** "a", "a and b", "a, b and c". */
export function listed(items: Iterable<string>): string {
  return (list ??= new Intl.ListFormat('en-GB')).format(items);
}

export function seconds(ms: number): string {
  return `${Number((ms / 1000).toFixed(1))} s`;
}

export function clipped(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 1)}…`;
}

export function firstLine(text: string): string {
  return text.split('\n', 1)[0]!;
}

export function indented(text: string, by = '  '): string {
  return text.replace(/^(?=.)/gm, by);
}

/** One word of a POSIX shell command, whatever it holds. */
export function shellWord(text: string): string {
  return /^[\w./:@=+-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** The length of what two texts start with alike. */
export function commonLength(one: string, other: string): number {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}
