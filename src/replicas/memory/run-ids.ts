// A module of the app outlives a run, and may keep a document for each id. So even two runs of one seed get different
// ids, which is why none may stay in a trace.
const PREFIX = 'a1f0';
const DIGITS = 8;
const ANY_RUN_ID = new RegExp(`${PREFIX}[\\da-f]{${DIGITS}}`, 'g');

let runCount = 0;

const idOf = (count: number): string => PREFIX + count.toString(16).padStart(DIGITS, '0');

export function newRunId(): string {
  return idOf(++runCount);
}

export function withOneRunId(text: string): string {
  return text.replace(ANY_RUN_ID, idOf(0));
}
