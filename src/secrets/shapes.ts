// What a value's own look says of it.
import { tokensIn } from '../base/tokens.js';
import { type Finder, finderOf } from './finder.js';

export const REDACTED = 'REDACTED';

// Fewer random characters than this make a weak secret, and a common id.
const MIN_RANDOM_LENGTH = 12;
// A time in milliseconds has 13 digits, and one as a date has a T and a Z.
const NUMBER = /^\d{1,15}$|^\d+T\d+Z?$|^\d+Z$/;
const WORDS_AND_NUMBER = /^([A-Za-z]+)\d{0,4}$/;
const WORD = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g;
const UNSPEAKABLE = /[^aeiouy]{6}|.{21}/i;

/** Whether it was made by a generator, and not of words, dates and counts as `team-alpha-2` is. */
export function isRandom(value: string): boolean {
  if (isTestData(value)) return false;
  const randomParts = value.split(/[^A-Za-z\d]+/).filter((part) => part.length > 2 && !isWordOrNumber(part));
  const length = randomParts.join('').length;
  // A part that passes for a word may be chance.
  return length >= MIN_RANDOM_LENGTH || (value.length >= 20 && length >= 7 && length > value.length / 4);
}

function isWordOrNumber(part: string): boolean {
  if (NUMBER.test(part)) return true;
  const words = WORDS_AND_NUMBER.exec(part)?.[1]!.match(WORD);
  if (!words) return false;
  const hasLongWords = words.length === 1 || part.length / words.length >= 4;
  return hasLongWords && words.every((word) => !UNSPEAKABLE.test(word) && (word.length < 5 || /[aeiouy]/i.test(word)));
}

/** Whether it could be a token: it is random, or long with a digit, and is not text. */
export function isOpaque(value: string): boolean {
  return /^[\w.~+/=%:|\\-]+$/.test(value) && (isRandom(value) || (value.length >= 16 && /\d/.test(value)));
}

/** A mask, or what an edit wrote. A failure cannot be understood without the latter, whatever its field is called. */
export function isTestData(value: string): boolean {
  return value.startsWith(REDACTED) || tokensIn(value).length > 0;
}

/** Other JSON in base64, such as a cursor, starts the same way. */
function isJwt(value: string): boolean {
  return /"(?:alg|enc|typ|kid)"\s*:/.test(Buffer.from(value.split('.')[0]!, 'base64url').toString());
}

const KEY_PREFIXES = [
  '[rs]k[_-]|ek_|whsec_|gsk_|xai-|pplx-|hf_|r8_|npm_|sbp_|sb_secret_',
  'gh[oprsu]_|github_pat_|glpat-|xox[abeprs]-|xapp-',
  String.raw`A[KS]IA|AIza|ya29\.|SG\.|v[1-4]\.(?:local|public)\.`,
].join('|');

/** Secrets that are known by their look alone, in text or in bytes that were read as text. */
export const SHAPES: readonly Finder[] = [
  finderOf(/eyJ[\w-]{8,2000}(?:\.\.?[\w-]+){1,4}/, isJwt),
  finderOf(new RegExp(String.raw`(?<![A-Za-z](?<!\\[nrt]))(?:${KEY_PREFIXES})[\w-]{16,}(?:\.[\w-]{16,})*`), isOpaque),
  finderOf(/-----BEGIN [A-Z ]{0,32}PRIVATE KEY-----(?:\s|\\[nr])*(?<secret>[\w+/=]+(?:(?:\s|\\[nr])+[\w+/=]{16,})*)/),
  finderOf(/\b(?:Bearer|Basic) (?<secret>[\w.~+/=-]{12,})/, (value) => /[\d=]/.test(value) || isRandom(value)),
];
