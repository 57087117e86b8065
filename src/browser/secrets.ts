// Learns a browser's secrets where they come from, so that they are masked wherever they come again.
import type { APIRequestContext, BrowserContext, Page, Request, Response } from '@playwright/test';
import { learnSecrets } from '../secrets/known.js';
import { isCredentialName } from '../secrets/names.js';
import {
  type Named,
  isLoginRequest,
  namedIn,
  secretsInCookies,
  secretsInHeaders,
  secretsInRequestHeaders,
  secretsInStorage,
  secretsInUrl,
  secretsReceived,
  secretsSent,
} from '../secrets/origins.js';
import { REDACTED, redactError } from '../secrets/redact.js';
import { within } from './callback.js';
import { databaseItems, storedItems } from './stored-items.js';

// A login is small, and an upload is not worth reading.
const MAX_BODY_BYTES = 65_536;
// A page may be frozen, or in an endless loop.
const READ_LIMIT_MS = 1000;

// Playwright's errors quote what was typed, and in a login that is the password.
const TYPED_TEXT = /(?<=\b(?:fill|type|pressSequentially)\(").*(?="\))/g;

const watched = new WeakSet<BrowserContext>();

/** Watches the requests of a context from now on. It puts nothing into its pages. */
export function watchForSecrets(context: BrowserContext): void {
  if (watched.has(context)) return;
  watched.add(context);
  const watchSockets = (page: Page): Page =>
    page.on('websocket', (socket) => learnSecrets(secretsInUrl(new URL(socket.url()))));
  context.pages().forEach(watchSockets);
  context.on('page', watchSockets).on('request', learnFromRequest).on('response', learnFromResponse);
  watchApiRequests(context.request);
}

/** Reads what the context holds now: its cookies, and its pages' storage, databases and password fields. */
export async function learnStoredSecrets(context: BrowserContext, only?: Page): Promise<void> {
  // In a user's own browser, the other tabs and their cookies are none of our business.
  const fromCookies = context.cookies(only?.url()).then((cookies) => learnSecrets(secretsInCookies(cookies)));
  const fromPages = (only ? [only] : context.pages()).flatMap((page) => [
    page.evaluate(storedItems).then((items) => learnSecrets(secretsInStorage(items))),
    page.evaluate(databaseItems).then((items) => learnSecrets(secretsInStorage(items.filter(isNamedOrRecord)))),
  ]);
  await within(READ_LIMIT_MS, Promise.allSettled([fromCookies, ...fromPages]));
}

/** For the error of a login. */
export function learnTypedText(errorMessage: string): void {
  learnSecrets(errorMessage.match(TYPED_TEXT) ?? []);
}

/** For the error of what may be a login. Its text may as well be a name that the app shows, so it is masked only here. */
export function withoutTypedText(error: unknown): unknown {
  return redactError(error, (text) => text.replace(TYPED_TEXT, REDACTED));
}

/** A database is full of ids, under keys that are ids too. So being random is no sign there. */
function isNamedOrRecord({ name, value }: Named): boolean {
  return isCredentialName(name) || value.startsWith('{');
}

/** What `page.request` sends raises no event. Its `get`, `post` and the others all call `fetch`. */
function watchApiRequests(api: APIRequestContext): void {
  const fetch = api.fetch.bind(api);
  api.fetch = async (target, options = {}) => {
    const { data, form, headers } = options;
    const body = textOf(data ?? form);
    // Playwright leaves out a header that is undefined.
    const sent = namedIn({ ...headers }).filter(({ value }) => typeof value === 'string');
    learnSecrets([...secretsInRequestHeaders(sent), ...secretsSent(body)]);
    const response = await fetch(target, options);
    const url = new URL(response.url());
    learnSecrets([...secretsInUrl(url), ...secretsInHeaders(response.headersArray())]);
    if (/json|text\/plain/.test(response.headers()['content-type'] ?? '')) {
      const text = await response.text().catch(() => '');
      learnSecrets(secretsReceived(text.slice(0, MAX_BODY_BYTES), isLoginRequest(url, body)));
    }
    return response;
  };
}

function textOf(body: unknown): string {
  if (Buffer.isBuffer(body)) return body.subarray(0, MAX_BODY_BYTES).toString();
  const fields = body instanceof FormData ? Object.fromEntries(body) : body;
  return (typeof fields === 'string' ? fields : (JSON.stringify(fields) ?? '')).slice(0, MAX_BODY_BYTES);
}

function learnFromRequest(request: Request): void {
  if (!isHttp(request)) return;
  learnSecrets([
    ...secretsInUrl(new URL(request.url())),
    ...secretsInRequestHeaders(namedIn(request.headers())),
    ...secretsSent(bodyOf(request)),
  ]);
}

function learnFromResponse(response: Response): void {
  const request = response.request();
  const isData = ['fetch', 'xhr'].includes(request.resourceType()) && isHttp(request);
  if (!isData || !isLoginRequest(new URL(request.url()), bodyOf(request))) return;
  if (/stream|ndjson/.test(response.headers()['content-type'] ?? '')) return;
  response.text().then(
    (text) => learnSecrets(secretsReceived(text.slice(0, MAX_BODY_BYTES), true)),
    // The page has moved on, and its storage will tell.
    () => {},
  );
}

function isHttp(request: Request): boolean {
  return request.url().startsWith('http');
}

function bodyOf(request: Request): string {
  return request.postDataBuffer()?.subarray(0, MAX_BODY_BYTES).toString() ?? '';
}
