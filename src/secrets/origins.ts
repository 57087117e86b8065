// Where secrets come from. Each function gives the values that must be masked wherever they come again.
import { CLIENT_FIELDS, FIELDS, RANDOM_WORDS } from './fields.js';
import { finderOf, valuesFound } from './finder.js';
import { isCredentialHeader, isCredentialName, isIdName, isLoginPath, isOwnRequestHeader } from './names.js';
import { isOpaque, isRandom } from './shapes.js';

export interface Named {
  name: string;
  value: string;
}

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const SECRET_VARIABLE =
  /(?:^|_)PASS$|PASS(?:WORD|WD|PHRASE)(?:$|_?\d|_[A-Z\d]+$)|_PWD?$|SECRET|TOKEN$|(?:^|_)JWT$|API_?KEY$|CREDENTIALS?$|COOKIE$/i;
const PATH_OR_URL = /^(?:\.{0,2}\/|~|[A-Z]:\\|https?:\/\/)/;
// oxlint-disable-next-line no-control-regex -- control characters are what tells binary from text
const BINARY = /^[^]{0,200}[\0-\x08\ufffd]/;
const PASSWORD_NAME = /passw|passphrase/i;
// Such as { "type": "Authenticate", "value": … }.
const LOGIN_MESSAGE = /^(?:[^]{0,200}?")?(?:auth(?:enticate|ori[sz]e)?|log_?in|connection_init)(?:\\?"|(?<=^\w+)[ :])/i;
// In storage or an ordinary message it names a conversation, by which a page may sort a stream's events. As a cookie, a
// header, a parameter or part of a login, it is a credential.
const SESSION_ID = /session[_-]?id$/i;
const SESSION_ID_FIELD = finderOf(/session[_-]?id\\?"?\s?[:=]\s?\\?"?(?<secret>[^"\\&\s]+)/i);
const SESSION_FIELD = finderOf(/"(?:session(?:[_-]?(?:id|key))?|\w*ticket)"\s*:\s*"(?<secret>[^"\\]+)"/i, isOpaque);

export function namedIn(record: Record<string, string>): Named[] {
  return Object.entries(record).map(([name, value]) => ({ name, value }));
}

function decoded(value: string): string {
  return new URLSearchParams(`_=${value.replaceAll('&', '%26').replaceAll('+', '%2B')}`).get('_')!;
}

/** Under a name that says nothing, a UUID is far more often an id than a secret. */
function isLikelySecret({ name, value }: Named): boolean {
  // A draft under `code`, or a title under `sessionName`, is text.
  if (/\s/.test(value)) return PASSWORD_NAME.test(name);
  return isCredentialName(name) || (!isIdName(name) && !UUID.test(value) && isOpaque(value) && isRandom(value));
}

export function secretsInUrl(url: URL): string[] {
  const parameters = [...url.searchParams, ...new URLSearchParams(url.hash.slice(1))];
  return [decoded(url.password), ...parameters.flatMap(([name, value]) => (isCredentialName(name) ? value : []))];
}

export function secretsInHeaders(headers: readonly Named[]): string[] {
  return headers.flatMap(({ name, value }) => {
    if (/^cookie$/i.test(name)) return secretsInCookies(value.split(';').map(cookieOf));
    if (/^set-cookie$/i.test(name)) return secretsInCookies(value.split('\n').map(cookieOf));
    if (!isCredentialHeader(name)) return [];
    const [, scheme, credential = value] = /^(\w+) +(.+)/.exec(value) ?? [];
    const login = /^basic$/i.test(scheme ?? '') ? Buffer.from(credential, 'base64').toString() : '';
    return [credential, login.slice(login.indexOf(':') + 1)];
  });
}

/** A page cannot give a WebSocket a header, so it may offer its credential as a subprotocol. */
export function secretsInRequestHeaders(headers: readonly Named[]): string[] {
  const protocols = headers.flatMap(({ name, value }) =>
    /^sec-websocket-protocol$/i.test(name)
      ? value.split(/[,\s]+/).map((each) => each.replace(/^(?:[a-z_-]+\.)+/, ''))
      : [],
  );
  const own = headers.filter((header) => isOwnRequestHeader(header.name) && isLikelySecret(header));
  return [...secretsInHeaders(headers), ...protocols.filter(isRandom), ...own.map(({ value }) => value)];
}

function cookieOf(text: string): Named & { httpOnly: boolean } {
  const [, name = '', value = ''] = /^\s*([^=;]*)=\s*"?([^;"]*)/.exec(text) ?? [];
  return { name, value: value.trim(), httpOnly: /;\s*httponly/i.test(text) };
}

export function secretsInCookies(cookies: readonly (Named & { httpOnly?: boolean })[]): string[] {
  return cookies.flatMap(({ name, value, httpOnly }) => [
    // A server hides a cookie from scripts because it is a credential.
    ...(httpOnly && !isIdName(name) && isOpaque(value) ? [value] : []),
    ...[...new Set([value, decoded(value)])].flatMap((each) => secretsInItem({ name, value: each })),
  ]);
}

/** In `localStorage` and the like, where an app keeps its documents too. */
export function secretsInStorage(items: readonly Named[]): string[] {
  return items.filter(({ name }) => !SESSION_ID.test(name)).flatMap(secretsInItem);
}

function secretsInItem({ name, value }: Named): string[] {
  if (/^\s*[[{]/.test(value)) return valuesFound(value, FIELDS);
  const text = value.replace(/^"(.*)"$/, '$1').replace(/^Bearer /, '');
  return isLikelySecret({ name, value: text }) ? [text] : [];
}

/** In a request's body, or a message that a client sent. */
export function secretsSent(text: string): string[] {
  const sessionIds = valuesFound(text, [SESSION_ID_FIELD]);
  const named = valuesFound(text, CLIENT_FIELDS)
    .filter((value) => !sessionIds.includes(value))
    .map((value) => value.replace(/^Bearer /, ''));
  const spelled = named.flatMap((value) => [value, /^\s*[[{]/.test(text) ? unescaped(value) : formDecoded(value)]);
  return [...spelled, ...(LOGIN_MESSAGE.test(text) ? randomWordsIn(text) : [])];
}

/** A binary login has no names. The ids in it, unlike its credential, come back in message after message. */
export function secretsInBinaryLogin(message: string, answers: readonly string[]): string[] {
  if (!BINARY.test(message)) return [];
  const isRepeated = (word: string): boolean => answers.filter((answer) => answer.includes(word)).length > 1;
  // A protocol names its document first, and gives the credential last.
  const [last] = randomWordsIn(message).slice(-1);
  return last && message.indexOf(last) > 1 && !UUID.test(last) && !isRepeated(last) ? [last] : [];
}

/** In what a server sent. All that is random in its answer to a login may be the credential. */
export function secretsReceived(text: string, isLogin: boolean): string[] {
  const named = valuesFound(text, isLogin ? [...FIELDS, SESSION_FIELD] : FIELDS).map(unescaped);
  return [...named, ...(isLogin ? randomWordsIn(text) : [])];
}

export function isLoginRequest(url: URL, body = ''): boolean {
  return isLoginPath(url.pathname) || /pass(?:word|wd)(?:\]|%5D)?(?:"\s*:|=|"\r\n)|grant_type/i.test(body);
}

export function secretsInEnvironment(env: NodeJS.ProcessEnv): string[] {
  return Object.entries(env).flatMap(([name, value = '']) =>
    (SECRET_VARIABLE.test(name) || (isCredentialName(name) && isOpaque(value))) && !PATH_OR_URL.test(value)
      ? value
      : [],
  );
}

function randomWordsIn(text: string): string[] {
  return valuesFound(text, [RANDOM_WORDS]);
}

function formDecoded(value: string): string {
  return decoded(value.replaceAll('+', ' '));
}

function unescaped(value: string): string {
  return value.replace(/\\(["\\/])/g, '$1');
}
