// Learns a browser's secrets where they come from, so that they are masked wherever they come again.
import type { BrowserContext, Page, Request, Response } from '@playwright/test';
import { learnSecrets } from '../format/secrets/known.js';
import {
  type Named,
  isLoginRequest,
  secretsInCookies,
  secretsInHeaders,
  secretsInStorage,
  secretsInUrl,
  secretsReceived,
  secretsSent,
} from '../format/secrets/origins.js';
import { within } from './callback.js';

// A login is small, and an upload is not worth reading.
const MAX_BODY_BYTES = 65_536;
// A page may be frozen, or in an endless loop.
const READ_LIMIT_MS = 1000;

const watched = new WeakSet<BrowserContext>();

/** Watches the requests of a context from now on. It puts nothing into its pages. */
export function watchForSecrets(context: BrowserContext): void {
  if (watched.has(context)) return;
  watched.add(context);
  const watchSockets = (page: Page): Page =>
    page.on('websocket', (socket) => learnSecrets(secretsInUrl(new URL(socket.url()))));
  context.pages().forEach(watchSockets);
  context.on('page', watchSockets).on('request', learnFromRequest).on('response', learnFromResponse);
}

/** Reads what the context holds now: its cookies, and its pages' storage and password fields. */
export async function learnStoredSecrets(context: BrowserContext): Promise<void> {
  const fromCookies = context.cookies().then((cookies) => learnSecrets(secretsInCookies(cookies)));
  const fromPages = context
    .pages()
    .map((page) => page.evaluate(storedItems).then((items) => learnSecrets(secretsInStorage(items))));
  await within(READ_LIMIT_MS, Promise.allSettled([fromCookies, ...fromPages]));
}

/** Playwright's errors quote what was typed, and in a login that is the password. */
export function learnTypedText(errorMessage: string): void {
  learnSecrets(Array.from(errorMessage.matchAll(/\b(?:fill|type|pressSequentially)\("(.*)"\)/g), ([, text]) => text!));
}

function learnFromRequest(request: Request): void {
  if (!isHttp(request)) return;
  const headers = Object.entries(request.headers()).map(([name, value]) => ({ name, value }));
  learnSecrets([
    ...secretsInUrl(new URL(request.url())),
    ...secretsInHeaders(headers),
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

/** Runs in the page. */
function storedItems(): Named[] {
  const passwords = document.querySelectorAll<HTMLInputElement>('input[type=password]');
  return [
    ...Array.from(passwords, ({ value }) => ({ name: 'password', value })),
    ...[localStorage, sessionStorage].flatMap((storage) =>
      Object.entries<string>(storage).map(([name, value]) => ({ name, value: value.slice(0, 65_536) })),
    ),
  ];
}
