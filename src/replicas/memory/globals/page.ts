// A library may keep any of these as it loads, so each is one object that asks which page is using it.
import { format } from 'node:util';
import { withoutQueries } from '../../../secrets/redact.js';
import { USER_AGENT } from '../network/hop.js';
import { BroadcastChannel } from '../page/broadcast-channel.js';
import { EventSource } from '../page/event-source.js';
import type { PageEvents } from '../page/events.js';
import { fetchIn, sendBeacon } from '../page/fetch.js';
import { Page, currentPage } from '../page/page.js';
import { PageResponse } from '../page/response.js';
import { storageOf } from '../page/storage.js';
import { WebSocket } from '../page/websocket.js';
import { currentRealm } from '../realm.js';
import type { Replacements } from './replacements.js';
import { SERVER_HAS_NO_NETWORK } from './sockets.js';

const URL_PARTS = ['href', 'origin', 'protocol', 'host', 'hostname', 'port', 'pathname', 'search', 'hash'] as const;

// The server may be the first to load a library that its clients use too.
const OF_ALL_HOSTS: Record<string, unknown> = { WebSocket, EventSource, BroadcastChannel };

const OF_PAGES: Record<string, unknown> = {
  localStorage: storageOf('localStorage'),
  sessionStorage: storageOf('sessionStorage'),
  navigator: {
    userAgent: USER_AGENT,
    language: 'en-US',
    platform: '',
    get onLine(): boolean {
      return !currentPage().conditions.isOffline;
    },
    sendBeacon,
  },
  location: Object.defineProperties(
    {
      reload: () => currentPage().reload(),
      assign: navigate,
      replace: navigate,
      toString: () => currentPage().url.href,
    },
    Object.fromEntries(
      URL_PARTS.map((part) => [part, { get: () => currentPage().url[part], set: navigate, enumerable: true }]),
    ),
  ),
  addEventListener: (...args: Parameters<PageEvents['addEventListener']>) =>
    currentPage().events.addEventListener(...args),
  removeEventListener: (...args: Parameters<PageEvents['removeEventListener']>) =>
    currentPage().events.removeEventListener(...args),
  dispatchEvent: (event: Event) => currentPage().events.dispatchEvent(event),
};

function navigate(address: unknown): never {
  const advice = 'A simulated client has only one page. Call `location.reload()` there, or replace that by a stand-in.';
  throw currentPage().escape(
    `navigated to ${withoutQueries(new URL(String(address), currentPage().url).href)}`,
    advice,
  );
}

export function replacePageGlobals(replace: Replacements): void {
  replace.inRealms(globalThis, 'fetch', (realm, [input, init]: Parameters<typeof fetch>) => {
    if (realm instanceof Page) return fetchIn(realm, input, init);
    const address = withoutQueries(input instanceof Request ? input.url : String(input));
    return Promise.reject(realm.escape(`tried real I/O, a request to ${address}`, SERVER_HAS_NO_NETWORK));
  });
  replace.inRealms(console, 'error', (realm, args) => realm.logError(format(...args)));
  replace.value(Response, Symbol.hasInstance, function (this: unknown, value: unknown): boolean {
    return (this === Response && value instanceof PageResponse) || Object[Symbol.hasInstance].call(this, value);
  });
  // A page that wraps `fetch` does so for itself alone.
  const values = { ...OF_ALL_HOSTS, ...OF_PAGES, fetch };
  for (const [name, value] of Object.entries(values)) replaceInPages(replace, name, value);
}

function replaceInPages(replace: Replacements, name: string, value: unknown): void {
  // Some of Node's own are getters that load a module, or that warn.
  const real = Object.getOwnPropertyDescriptor(globalThis, name);
  let outside = (): unknown => (real?.get ? real.get.call(globalThis) : real?.value);
  let isAssigned = false;
  const descriptor: PropertyDescriptor = {
    get() {
      const realm = currentRealm();
      if (realm instanceof Page) return realm.assigned.get(name) ?? value;
      if (realm && name in OF_ALL_HOSTS) return value;
      const result = outside();
      outside = () => result;
      // Such a getter puts its result in our place.
      if (real?.get) Object.defineProperty(globalThis, name, descriptor);
      return result;
    },
    set(assigned: unknown) {
      const realm = currentRealm();
      if (realm instanceof Page) realm.assigned.set(name, assigned);
      else [outside, isAssigned] = [() => assigned, true];
    },
  };
  // A polyfill that has loaded meanwhile stays.
  replace.onUndo(() => isAssigned && Reflect.set(globalThis, name, outside()));
  replace.define(globalThis, name, descriptor);
}
