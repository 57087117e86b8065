// The secrets that this process has seen at their origin. They are never written down.
import { escapeRegExp } from '../base/words.js';
import type { Finder, Span } from './finder.js';
import { secretsInEnvironment } from './origins.js';
import { isRandom, isTestData } from './shapes.js';

// Each run may log in anew. Those of the latest runs are what a report can hold.
const MAX_KNOWN = 1000;
// A longer value is a document, and is masked only where it is named.
const MAX_LENGTH = 4096;
// Such as "reset_password", or the label of a field.
const ABOUT_A_SECRET = /^(?=.*(?:password|secret))[a-z_ .?!-]+$/i;
const MIN_CLIPPED_LENGTH = 8;

const known = new Set<string>();
const finders: Finder[] = [];
let inReports: Finder | undefined;

export function learnSecrets(values: Iterable<string>): void {
  for (const value of values) {
    if (!isWorthMasking(value)) continue;
    if (!known.delete(value)) inReports = undefined;
    known.add(value);
    if (known.size > MAX_KNOWN) known.delete(known.values().next().value!);
  }
}

/** For secrets that the user has described. */
export function learnFinder(finder: Finder): void {
  finders.push(finder);
}

/** So that what one test writes does not depend on the tests before it. */
export function forgetSecrets(): void {
  known.clear();
  finders.length = 0;
  inReports = undefined;
}

export function knownSecrets(): string[] {
  return [...known, ...environmentSecrets()];
}

export function environmentSecrets(): string[] {
  return secretsInEnvironment(process.env).filter(isWorthMasking);
}

export const KNOWN: Finder = (text) =>
  [(inReports ??= finderOfValues(knownSecrets())), ...finders]
    .flatMap((find) => find(text))
    .sort(([one], [other]) => one - other);

/** To mask a lone word or a small number everywhere would hide much, and protect little. */
function isWorthMasking(value: string): boolean {
  const isSmall = value.length < 6 || /^(?:[a-z]{1,10}|[\d.]{1,15})$/i.test(value);
  return !isSmall && value.length <= MAX_LENGTH && !isTestData(value) && !ABOUT_A_SECRET.test(value);
}

/** A mask in a stream changes what the page gets, so plain words such as `team-alpha` stay there. */
export function isWorthMaskingInStreams(value: string): boolean {
  const isPlain = value.length < 8 || (value.length < 20 && /^[\p{L} _./-]+$/u.test(value));
  return isWorthMasking(value) && (!isPlain || isRandom(value));
}

/** Finds these values as they stand, in a URL and in JSON, and where a "…" has cut one short. */
export function finderOfValues(values: readonly string[]): Finder {
  const spellings = new Set(values.flatMap(spellingsOf));
  if (spellings.size === 0) return () => [];
  // Thousands may start alike, as a stream's resume tokens do, but they have few lengths.
  const lengths = [...new Set(Array.from(spellings, ({ length }) => length))].sort((one, other) => other - one);
  const starts = [...spellings].map((spelling) => escapeRegExp(spelling.slice(0, MIN_CLIPPED_LENGTH)));
  const start = new RegExp([...new Set(starts)].join('|'), 'g');
  return (text) => {
    const spans: Span[] = [];
    start.lastIndex = 0;
    for (let match; (match = start.exec(text));) {
      const length = lengthAt(text, match.index, spellings, lengths);
      if (length > 0) spans.push([match.index, match.index + length]);
      start.lastIndex = match.index + Math.max(1, length);
    }
    return spans;
  };
}

function lengthAt(text: string, at: number, spellings: ReadonlySet<string>, lengths: readonly number[]): number {
  const whole = lengths.find((length) => at + length <= text.length && spellings.has(text.slice(at, at + length)));
  if (whole) return whole;
  const [clipped] = /^[^…]+(?=…)/.exec(text.slice(at, at + lengths[0]!)) ?? [];
  return clipped && [...spellings].some((spelling) => spelling.startsWith(clipped)) ? clipped.length : 0;
}

function spellingsOf(value: string): string[] {
  const inJson = JSON.stringify(value).slice(1, -1);
  const inForm = new URLSearchParams({ _: value }).toString().slice(2);
  return [value, inJson, inJson.replaceAll('/', '\\/'), inForm, encodeURIComponent(Buffer.from(value).toString())];
}
