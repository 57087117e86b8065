import { isAnyArrayBuffer } from 'node:util/types';
import { type Headers as Fields, headersOf } from '../../../wire/hop.js';
import { type Page, currentPage } from './page.js';
import { type Outgoing, bytesOf, redirectOf, request } from './request.js';
import { Body, PageResponse } from './response.js';

const MAX_REDIRECTS = 20;
// It slows a loop of retries down to what a browser would manage.
const FAILURE_MS = 1;

type Encoded = Pick<Outgoing, 'method' | 'headers' | 'body'>;

export function fetchIn(page: Page, input: RequestInfo | URL, init: RequestInit = {}): Promise<PageResponse> {
  return new Promise((resolve, reject) => {
    const given = typeof input === 'object' && 'url' in input ? input : undefined;
    const url = new URL(given?.url ?? (input as string | URL), page.url);
    // Here the stack still has the caller.
    if (!page.isEnded) page.assertReachable(url.hostname, url.origin);
    const signal = init?.signal ?? given?.signal;
    const redirect = init?.redirect ?? given?.redirect ?? 'follow';
    let body: Body | undefined;
    let hangUp: (() => void) | undefined;
    const finish = (): void => signal?.removeEventListener('abort', abort);
    const fail = (error: unknown): void => {
      finish();
      hangUp?.();
      if (body) body.fail(error);
      else reject(error);
    };
    const abort = (): void => fail(signal!.reason);
    const failNetwork = (): void => fail(new TypeError(body ? 'network error' : 'Failed to fetch'));

    const send = (outgoing: Outgoing, redirects: number): void => {
      if (signal?.aborted) return;
      hangUp = request(page, outgoing, {
        head(status, headers) {
          const next = redirect === 'manual' ? undefined : redirectOf(outgoing.url, status, headers.location);
          if (!next) {
            body = new Body(hangUp!);
            return resolve(new PageResponse(status, headers, outgoing.url.href, redirects > 0, body));
          }
          if (redirect === 'error' || redirects === MAX_REDIRECTS) return failNetwork();
          hangUp!();
          send(redirected(outgoing, status, next), redirects + 1);
        },
        write: (bytes) => body!.write(bytes),
        end() {
          finish();
          body!.end();
        },
        fail: () => void page.after(FAILURE_MS, failNetwork),
      });
    };
    signal?.throwIfAborted();
    const isKeptAlive = init?.keepalive ?? given?.keepalive;
    whenEncoded(given ?? url, init ?? {}, (encoded) => send({ ...encoded, kind: 'data', url, isKeptAlive }, 0), fail);
    signal?.addEventListener('abort', abort);
  });
}

export function sendBeacon(address: string | URL, body?: BodyInit | null): boolean {
  const page = currentPage();
  const url = new URL(address, page.url);
  const ignore = (): void => {};
  const receiver = { head: ignore, write: ignore, end: ignore, fail: ignore };
  const send = (encoded: Encoded): unknown =>
    request(page, { ...encoded, kind: 'beacon', url, isKeptAlive: true }, receiver);
  whenEncoded(url, { method: 'POST', body }, send, ignore);
  return true;
}

/** Node's Request is slow, so it gets only what is rare, such as a form, and what it must refuse. */
function whenEncoded(
  input: Request | URL,
  init: RequestInit,
  use: (encoded: Encoded) => unknown,
  fail: (error: unknown) => void,
): void {
  const plain = input instanceof URL ? plainlyEncoded(init) : undefined;
  if (plain) return void use(plain);
  const full = new Request(input, { ...init, signal: null });
  const { method, headers } = full;
  full.arrayBuffer().then((body) => use({ method, headers: headersOf(headers), body: Buffer.from(body) }), fail);
}

function plainlyEncoded({ method: name = 'GET', headers: given = {}, body }: RequestInit): Encoded | undefined {
  const method = name.toUpperCase();
  const headers = fieldsOf(given);
  if (body === undefined || body === null) return { method, headers };
  if (method === 'GET' || method === 'HEAD') return undefined;
  if (isAnyArrayBuffer(body) || ArrayBuffer.isView(body)) return { method, headers, body: bytesOf(body) };
  if (typeof body !== 'string') return undefined;
  headers['content-type'] ??= 'text/plain;charset=UTF-8';
  return { method, headers, body: Buffer.from(body) };
}

function fieldsOf(given: HeadersInit): Fields {
  const fields = Symbol.iterator in given ? [...given] : Object.entries(given);
  const isPlain = fields.every(([name, value]) => /^[\w-]+$/.test(name) && /^[ -~]*$/.test(value));
  return headersOf(isPlain ? fields : new Headers(given));
}

function redirected(outgoing: Outgoing, status: number, url: URL): Outgoing {
  const becomesGet = status === 303 ? outgoing.method !== 'HEAD' : status < 303 && outgoing.method === 'POST';
  if (!becomesGet) return { ...outgoing, url };
  const headers = headersOf(Object.entries(outgoing.headers).filter(([name]) => !name.startsWith('content-')) as []);
  return { ...outgoing, url, method: 'GET', headers, body: undefined };
}
