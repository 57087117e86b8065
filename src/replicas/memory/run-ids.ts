// A module of the app outlives a run, and may keep a document for each id. So even two runs of one seed get different
// ids, which is why none may stay in a trace.
const PREFIX = 'a1f0';
const DIGITS = 8;
const LIKE_A_RUN_ID = new RegExp(`${PREFIX}(0[\\da-f]{${DIGITS - 1}})`, 'g');

let runCount = 0;

const idOf = (count: number): string => PREFIX + count.toString(16).padStart(DIGITS, '0');

export function newRunId(): string {
  return idOf(++runCount);
}

/** Only the ids that were given out change. The app's own hashes and random ids may begin in the same way. */
export function withOneRunId(text: string): string {
  return text.replace(LIKE_A_RUN_ID, (id, count: string) => (parseInt(count, 16) <= runCount ? idOf(0) : id));
}
