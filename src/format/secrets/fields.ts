// Secrets that are known by what stands before them: a field of a body, or a part of a URL.
import { type Finder, finderOf } from './finder.js';
import { isCredentialName, isIdName } from './names.js';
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
// As a console, or our own messages, print an object.
const PRINTED_FIELD = /(?<=[{,]\s{0,32})(?<name>[\w$]{1,64}): ["'](?<secret>[^"'\\\n]+)/;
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

/** Whether a field holds a secret, whoever wrote it. */
export const isSecretField = isSecretIn(ANYONES);

export function isSecretParameter(value: string, name: string): boolean {
  return isCredentialName(name) || isUnnamedRandom(value, name);
}

function isUnnamedRandom(value: string, name: string): boolean {
  return value.length >= 16 && !isIdName(name) && isRandom(value);
}

export const FIELDS: readonly Finder[] = JSON_FIELDS.map((field) => finderOf(field, isSecretField));
export const CLIENT_FIELDS: readonly Finder[] = [...JSON_FIELDS, ...FORM_FIELDS].map((field) =>
  finderOf(field, isSecretIn(CLIENTS)),
);

export const PRINTED_FIELDS = finderOf(PRINTED_FIELD, isSecretField);
export const PARAMETERS = finderOf(PARAMETER, isSecretParameter);
/** For a stream, where `?code=python` may be part of an answer. */
export const OPAQUE_PARAMETERS = finderOf(PARAMETER, (value, name) => isCredentialName(name) && isOpaque(value));
export const URL_PASSWORDS = finderOf(/:\/\/[^\s"'\\/?#@<>:]{0,128}:(?<secret>[^\s"'\\/?#@<>]{1,512})@/);

/** All that is random and not named as an id. It may be a secret, so it goes where nothing needs it. */
export const RANDOM_WORDS = finderOf(WORD_WITH_NAME, isUnnamedRandom);
