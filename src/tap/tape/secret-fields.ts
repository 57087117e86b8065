import { REDACTED } from '../../format/redact-url.js';
import { type TapeStream, bodyOf, clientChunks } from '../../format/tape.js';

// A plain "token" is left alone in what a server sends: language models stream their text under that name.
const NAMES =
  '(?:access|refresh|id|auth|session)[_-]?token|[\\w-]{0,32}(?:(?:api|secret|private)[_-]?key|secret|password(?:[_-]?confirm\\w*)?)';
const CLIENT_NAMES = `${NAMES}|token|authorization|jwt`;
// A longer value is masked in its field alone, since a RegExp has a limit on its size.
const MAX_ECHO_BYTES = 4096;
// Such as "reset_password", or the label of a field.
const ABOUT_A_SECRET = /^(?=.*(?:password|secret))[a-z_ .?!-]+$/i;

const field = (source: string): RegExp => new RegExp(source, 'dgi');

function jsonFields(names: string): RegExp[] {
  return [
    field(String.raw`"(?:${names})"\s*:\s*"(?<secret>(?:[^"\\]|\\.)+)"`),
    // JSON inside a string, as SockJS sends it.
    field(String.raw`\\"(?:${names})\\"\s*:\s*\\"(?<secret>(?:[^"\\]|\\\\(?:\\.|[^"\\]))+)\\"`),
  ];
}

/** Each of these finds a field of a body by its name, and has its value in the group `secret`. */
export const SERVER_FIELDS = jsonFields(NAMES);
export const CLIENT_FIELDS = [
  ...jsonFields(CLIENT_NAMES),
  field(String.raw`(?:^|&)(?:[\w%[\]-]{0,64}(?:\[|%5B))?(?:${CLIENT_NAMES})(?:\]|%5D)?=(?<secret>[^&]+)`),
  field(String.raw`; name="(?:[\w[\]-]{0,64}\[)?(?:${CLIENT_NAMES})\]?"\r\n\r\n(?<secret>[^\r\n]+)`),
];

/** The values of those fields, on both sides of a stream. */
export function secretsInFields({ chunks, requestBody = '' }: TapeStream): string[] {
  const sent = Buffer.concat(clientChunks({ chunks }).map(({ data }) => data)).toString();
  const valuesIn = (text: string, fields: RegExp[]): string[] =>
    fields.flatMap((each) => Array.from(text.matchAll(each), ({ groups }) => groups!.secret!));
  return [
    ...valuesIn(bodyOf({ chunks }).toString(), SERVER_FIELDS),
    ...[requestBody, sent].flatMap((text) => valuesIn(text, CLIENT_FIELDS)),
  ].filter(
    (value) => Buffer.byteLength(value) <= MAX_ECHO_BYTES && !value.startsWith(REDACTED) && !ABOUT_A_SECRET.test(value),
  );
}
