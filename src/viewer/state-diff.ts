import { inspect } from 'node:util';
import { structuredPatch } from 'diff';
import { clipped, commonLength } from '../base/words.js';
import { canonical } from '../format/canonical.js';
import { decode } from '../format/codec.js';
import { redactJson, redactText } from '../secrets/redact.js';

const MAX_DIFF_LINES = 40;
const MAX_LINE_LENGTH = 140;
// Past this many changed lines, a minimal diff is slow to find and no help to read.
const MAX_EDITS = 2000;

export interface LabelledState {
  label: string;
  state: unknown;
}

/** A state on one line. */
export function briefly(state: unknown, maxLength = MAX_LINE_LENGTH): string {
  const text =
    typeof state === 'string'
      ? JSON.stringify(state)
      : inspect(state, { depth: 8, breakLength: Infinity, compact: true });
  return text.length <= maxLength ? text : clipped(redactText(text), maxLength);
}

/** Shows how `actual` differs from `expected`: side by side if both are short, or else as a diff of their lines. */
export function stateDiff(expected: LabelledState, actual: LabelledState): string {
  const [left, right] = [expected, actual].map(({ state }) => briefly(state, Infinity)) as [string, string];
  const width = Math.max(expected.label.length, actual.label.length) + 1;
  if (width + Math.max(left.length, right.length) < 100) {
    return `- ${`${expected.label}:`.padEnd(width)} ${left}\n+ ${`${actual.label}:`.padEnd(width)} ${right}`;
  }
  const [before, after] = [linesOf(expected.state), linesOf(actual.state)];
  const patch = structuredPatch('', '', before, after, '', '', { context: 2, maxEditLength: MAX_EDITS });
  const changed = patch?.hunks.flatMap(({ lines }, index) => (index ? [' …', ...lines] : lines)) ?? [
    `-${left}`,
    `+${right}`,
  ];
  if (before === after && left !== right) changed.push(' They differ only in a secret, which is masked.');
  // The piece of a secret that an excerpt shows could no longer be recognised.
  const shown = changed.slice(0, MAX_DIFF_LINES).map(redactText);
  const from = firstDifference(shown);
  const lines = shown.map((line) => `${line[0]} ${excerpt(line.slice(1), from)}`);
  const more = changed.length > MAX_DIFF_LINES ? [`  … and ${changed.length - MAX_DIFF_LINES} more lines`] : [];
  return [`- ${expected.label}`, `+ ${actual.label}`, '', ...lines, ...more].join('\n');
}

function linesOf(state: unknown): string {
  // A secret of several lines, such as a private key, is known only as a whole.
  const masked = (text: string): string => (text.includes('\n') ? redactText(text) : text);
  // Quoting shows control characters and white space, which would otherwise be lost or act on the terminal.
  if (typeof state === 'string')
    return `${masked(state)
      .split('\n')
      .map((line) => JSON.stringify(line))
      .join('\n')}\n`;
  const limits = { depth: null, maxArrayLength: null, maxStringLength: null };
  return `${inspect(decode(redactJson(canonical(state), masked)), { ...limits, compact: false })}\n`;
}

/** The column at which the first removed and the first added line part. */
function firstDifference(lines: readonly string[]): number {
  const [removed = '', added = ''] = ['-', '+'].map((sign) => lines.find((line) => line[0] === sign)?.slice(1));
  return commonLength(removed, added);
}

function excerpt(line: string, around: number): string {
  const start = Math.min(Math.max(0, around - 40), Math.max(0, line.length - MAX_LINE_LENGTH));
  return clipped(start > 0 ? `…${line.slice(start)}` : line, MAX_LINE_LENGTH);
}
