import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { type IncomingMessage, type ServerResponse, createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Frame, Page } from '@playwright/test';
import { test as base } from 'playwright-faults';
import { tapeFromChunks } from 'playwright-faults/tape';
import { WebSocketServer } from 'ws';
import { listen } from '../support/loopback.js';

type Route = (request: IncomingMessage, response: ServerResponse) => unknown;

export const SSE = { 'content-type': 'text/event-stream' };
export const EVENTS = ['data: one\n\n', 'data: twö\n\n', 'data: three\n\n'];

/** A server on loopback. Every path without a route is an empty page. */
export async function startSite() {
  const routes: Record<string, Route> = {};
  const requests: string[] = [];
  const server = createServer((request, response) => {
    const path = request.url!.split('?')[0];
    requests.push(`${request.method} ${request.url}`);
    request.socket.setNoDelay();
    if (routes[path]) routes[path](request, response);
    else response.writeHead(200, { 'content-type': 'text/html' }).end('<!doctype html><meta charset="utf-8"><body>');
  });
  const sockets = new WebSocketServer({ server });
  const { port, close } = await listen(server);
  return { url: `http://127.0.0.1:${port}`, port, routes, requests, sockets, close };
}

export const test = base.extend<{ site: Awaited<ReturnType<typeof startSite>>; file: string; warnings: string[] }>({
  async site({}, use) {
    const site = await startSite();
    await use(site);
    site.close();
  },
  file: ({}, use, testInfo) => use(testInfo.outputPath('stream.tape.jsonl')),
  async warnings({}, use) {
    const warnings: string[] = [];
    const warn = console.warn.bind(console);
    console.warn = (message) => warnings.push(message);
    await use(warnings);
    console.warn = warn;
  },
});

export function streaming(chunks: (string | Uint8Array)[], gapMs = 15, headers: Record<string, string> = SSE): Route {
  return async (_, response) => {
    response.writeHead(200, headers).flushHeaders();
    for (const chunk of chunks) {
      response.write(chunk);
      await sleep(gapMs);
    }
    response.end();
  };
}

export function tapeOf(chunks: (string | Uint8Array)[], options: Parameters<typeof tapeFromChunks>[1] = {}, gapMs = 0) {
  const list = chunks.map((data, index) => ({ data, ms: index * gapMs }));
  return tapeFromChunks(list, { url: '/api/chat', ...options });
}

/** Runs in a page or a worker: what a reader gets, chunk by chunk, in latin1. */
export async function readChunks([url, init]: [string, RequestInit?]) {
  const got = { status: 0, url: '', headers: {}, chunks: [] as string[], times: [] as number[], error: '' };
  const start = performance.now();
  try {
    const response = await fetch(url, init);
    Object.assign(got, { status: response.status, url: response.url, headers: Object.fromEntries(response.headers) });
    for await (const chunk of response.body as any) {
      got.times.push(performance.now() - start);
      got.chunks.push(Array.from(chunk as Uint8Array, (byte) => String.fromCharCode(byte)).join(''));
    }
  } catch (error) {
    got.error = String(error);
  }
  return got;
}

export function fetched(page: Page | Frame, url = '/api/chat', init?: RequestInit) {
  return page.evaluate(readChunks, [url, init] as [string, RequestInit?]);
}

export const latin1 = (data: string | Uint8Array) => Buffer.from(data).toString('latin1');

const SHARED_STREAMS = new URL('../../../shared/data/streams/', import.meta.url);

/** Other people's SSE bodies, where their folder is there. */
export function sharedStreams() {
  if (!existsSync(SHARED_STREAMS)) return [];
  return readdirSync(SHARED_STREAMS, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.txt'))
    .map((name) => ({ name, body: readFileSync(new URL(name, SHARED_STREAMS)) }));
}

export function cutAt(body: Buffer, offsets: number[]) {
  const ends = [...new Set([...offsets, body.length])].filter((end) => end > 0).sort((a, b) => a - b);
  return ends.map((end, index) => body.subarray(ends[index - 1] ?? 0, end));
}
