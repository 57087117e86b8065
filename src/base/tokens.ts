import { escapeRegExp } from './words.js';

// No first letter is a hex digit, so no id in a state can be taken for a token.
const FIRST = 'kmpstvzghjlnrw';
const MIDDLE = 'aeiou';
const LAST = 'bdgkmnprtvxzlsh';
const TOKEN = new RegExp(`[${FIRST}][${MIDDLE}][${LAST}]\\d{3}`, 'g');

/** Positions from here up are for the actions of `stillSyncs`. */
export const MAX_POSITIONS = 900;

/**
 * The token of the step at a position, such as "kab000". Its letters and its digits each name the position, so no
 * edit or splice of tokens makes another. Neighbours start differently, which keeps apps' text diffs unambiguous.
 */
export function tokenAt(position: number): string {
  const period = FIRST.length * MIDDLE.length;
  const last = LAST[((position % period) + Math.floor(position / period)) % LAST.length];
  return `${FIRST[position % FIRST.length]}${MIDDLE[position % MIDDLE.length]}${last}${String(position).padStart(3, '0')}`;
}

const OWN_TOKENS = new Set(Array.from({ length: 1000 }, (_, position) => tokenAt(position)));

export function tokensIn(text: string): string[] {
  return (text.match(TOKEN) ?? []).filter(isOwnToken);
}

/** As opposed to one that the app or a scripted test chose. */
export function isOwnToken(token: string): boolean {
  return OWN_TOKENS.has(token);
}

/** Counts tokens in the text of a state. An id that the app chose may be part of another, so it counts only as a whole word. */
export function tokenCounter(text: string): (token: string) => number {
  const counts = new Map<string, number>();
  for (const token of tokensIn(text)) counts.set(token, (counts.get(token) ?? 0) + 1);
  return (token) => {
    if (!isOwnToken(token) && !counts.has(token)) {
      const literal = escapeRegExp(JSON.stringify(token).slice(1, -1));
      const word = new RegExp(`(?<=\\\\[nrt]|[^A-Za-z0-9]|^)${literal}(?![A-Za-z0-9])`, 'g');
      counts.set(token, text.match(word)?.length ?? 0);
    }
    return counts.get(token) ?? 0;
  };
}
