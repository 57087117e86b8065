// Secrets that are known by what stands before them: a field of a body, or a part of a URL.
import { type Finder, finderOf } from './finder.js';
import { isCredentialHeader, isCredentialName, isIdName } from './names.js';
import { isOpaque, isRandom, isTestData } from './shapes.js';

/** `always`: whatever its value. `ifOpaque`: only if its value could be a token. */
interface FieldNames {
  always: RegExp;
  ifOpaque: RegExp;
}

const PASSWORD_OR_KEY =
  /^(?:access|refresh|id|auth|session)[_-]?token$|(?:(?:api|secret|private)[_-]?key|secret|pass(?:word|wd|phrase)(?:[_-]?confirm\w*)?)$/i;
// A server's plain "token" is often a word of a language model's answer.
const TOKEN = /(?:token|jwt|ticket|bearer|credentials?|authorization|cookie)$|^(?:auth|creds?|tok|session)$/i;
// A help desk has tickets such as SUP-2026-000123, and a conference has sessions.
const ALSO_A_NAME = /ticket$|^session$/i;

const ANYONES: FieldNames = { always: PASSWORD_OR_KEY, ifOpaque: TOKEN };
const CLIENTS: FieldNames = {
  always: new RegExp(`${PASSWORD_OR_KEY.source}|^(?:token|tok|authorization|jwt|creds?|credentials?|pass|pwd?)$`, 'i'),
  ifOpaque: new RegExp(`${TOKEN.source}|^(?:session[_-]?(?:id|key)|[cx]srf)$`, 'i'),
};

// The limits on escapes keep a huge string from overflowing the stack.
const JSON_FIELDS = [
  /"(?<name>[\w$.-]{1,64})"\s*:\s*"(?<secret>[^"\\]*(?:\\.[^"\\]*){0,10000})"/,
  // JSON inside a string, as SockJS sends it.
  /\\"(?<name>[\w$.-]{1,64})\\"\s*:\s*\\"(?<secret>[^"\\]*(?:\\\\(?:\\.|[^"\\])[^"\\]*){0,10000})\\"/,
];
// As a console, or our own messages and diffs, print an object or a Map.
const PRINTED_FIELD = /(?<=[{,+-]\s{0,32}|^ {2,32})'?(?<name>[\w$]{1,64})(?::|' =>) ["'](?<secret>[^"'\\\n]+)/m;
// As the call log in Playwright's errors lists the headers of a request. An escape that ends a colour may follow.
// oxlint-disable-next-line no-control-regex
const LOGGED_HEADER = /(?<= {2}- )(?<name>[\w-]{1,64}): (?<secret>[^\r\n\x1b\\]+)(?=\x1b|$)/m;
const FORM_FIELDS = [
  /(?:^|&)(?:[\w%[\]-]{0,64}(?:\[|%5B))?(?<name>[\w-]{1,64})(?:\]|%5D)?=(?<secret>[^&]+)/i,
  /; name="(?:[\w[\]-]{0,64}\[)?(?<name>[\w-]{1,64})\]?"\r\n\r\n(?<secret>[^\r\n]+)/,
  // The headers of a STOMP frame.
  /^(?<name>[\w-]{1,64}): ?(?<secret>[^\r\n]+)/m,
];
// No match holds a quote or a backslash, so that JSON stays JSON.
const PARAMETER = /(?<=[?&#])(?<name>[\w.%[\]-]{1,64})=(?<secret>[^\s"'\\&#<>“”]+)/;
const WORD_WITH_NAME = /(?:(?<![\w-])(?<name>[\w-]{1,64})\\*"?\s?[:=]\s?\\*"?)?(?<secret>[\w.~+/%-]+=*)/;

function isSecretIn({ always, ifOpaque }: FieldNames): (value: string, name: string) => boolean {
  return (value, name) => (always.test(name) || (ifOpaque.test(name) && isOpaque(value))) && !isTestData(value);
}

const isAnyonesSecret = isSecretIn(ANYONES);

/** Whether a field holds a secret, whoever wrote it. */
export function isSecretField(value: string, name: string): boolean {
  return isAnyonesSecret(value, name) && (!ALSO_A_NAME.test(name) || isRandom(value));
}

function isSecretParameter(value: string, name: string): boolean {
  return isCredentialName(name) || isUnnamedRandom(value, name);
}

export function isUnnamedRandom(value: string, name: string): boolean {
  return value.length >= 16 && !isIdName(name) && isRandom(value);
}

export const FIELDS: readonly Finder[] = JSON_FIELDS.map((field) => finderOf(field, isSecretField));
export const CLIENT_FIELDS: readonly Finder[] = [...JSON_FIELDS, ...FORM_FIELDS].map((field) =>
  finderOf(field, isSecretIn(CLIENTS)),
);

export const PRINTED_FIELDS = finderOf(PRINTED_FIELD, isSecretField);
export const LOGGED_HEADERS = finderOf(LOGGED_HEADER, (value, name) => isCredentialHeader(name) && !isTestData(value));
export const PARAMETERS = finderOf(PARAMETER, isSecretParameter);
/** For a stream, where `?code=python` may be part of an answer. */
export const OPAQUE_PARAMETERS = finderOf(PARAMETER, (value, name) => isCredentialName(name) && isOpaque(value));
export const URL_PASSWORDS = finderOf(/:\/\/[^\s"'\\/?#@<>:]{0,128}:(?<secret>[^\s"'\\/?#@<>]{1,512})@/);

/** All that is random and not named as an id. It may be a secret, so it goes where nothing needs it. */
export const RANDOM_WORDS = finderOf(WORD_WITH_NAME, isUnnamedRandom);
