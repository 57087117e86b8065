// A random value in a request may be a secret, or the id that tells this request from another. So its mask ends in 16
// bits of its hash: enough to know the value again, and far too few to find it.
import { createHash } from 'node:crypto';
import { RANDOM_WORDS } from './fields.js';
import { valuesFound } from './finder.js';
import { REDACTED } from './shapes.js';

/** A mask in a request, marked or not. */
export const MASK = new RegExp(`${REDACTED}(?:_[\\da-f]{4}_)?`, 'g');

export function markedMask(value: string): string {
  return `${REDACTED}_${createHash('sha256').update(value).digest('hex').slice(0, 4)}_`;
}

/** Gives a count of the marked masks in a recorded text that stand for a value in these parameters or this body. */
export function markCounter(parameters: URLSearchParams, body: string): (recorded: string) => number {
  let marks: Set<string> | undefined;
  const isSent = (mask: string): boolean =>
    (marks ??= new Set([...parameters.values(), ...valuesFound(body, [RANDOM_WORDS])].map(markedMask))).has(mask);
  return (recorded) => (recorded.match(MASK) ?? []).filter((mask) => mask !== REDACTED && isSent(mask)).length;
}
