import { type Session, hasDocument } from '../sessions.js';

/**
 * CDP cannot redirect a WebSocket, and Playwright's mock of one can neither be reset nor reach workers. So the
 * constructor asks `lookupUrl` where to connect, and the page gets a real socket. With `hosts`, a page of any other
 * host is left alone, and the caller sees to the Content Security Policy, which would forbid both.
 */
export function redirectWebSockets(session: Session, lookupUrl: string, hosts?: RegExp): Promise<unknown> {
  const source = `(${wrapConstructor.toString()})(${JSON.stringify(lookupUrl)}, ${String(hosts)})`;
  // A service worker has no synchronous request to ask with.
  if (session.type === 'service_worker') return Promise.resolve();
  if (!hasDocument(session)) return session.send('Runtime.evaluate', { expression: source });
  return Promise.all([
    session.send('Page.enable'),
    !hosts && session.send('Page.setBypassCSP', { enabled: true }),
    session.send('Page.addScriptToEvaluateOnNewDocument', { source, runImmediately: true }),
  ]);
}

/** Runs in the page. */
function wrapConstructor(lookupUrl: string, hosts?: RegExp): void {
  if (hosts && self.origin.startsWith('http') && !hosts.test(new URL(self.origin).hostname)) return;
  function lookUp(url: string): string {
    try {
      const request = new XMLHttpRequest();
      request.open('GET', `${lookupUrl}?url=${encodeURIComponent(url)}`, false);
      request.send();
      return request.status === 200 ? request.responseText : '';
    } catch {
      // The replay has stopped.
      return '';
    }
  }
  self.WebSocket = new Proxy(self.WebSocket, {
    construct(target, [url, ...rest]: unknown[], newTarget): WebSocket {
      const base = String(url).startsWith('ws') ? undefined : location.href;
      const wanted = URL.canParse(String(url), base) ? new URL(String(url), base).href.replace(/^http/, 'ws') : '';
      const replacement = wanted && lookUp(wanted);
      const socket = Reflect.construct(target, [replacement || url, ...rest], newTarget) as WebSocket;
      return replacement ? Object.defineProperty(socket, 'url', { value: wanted, configurable: true }) : socket;
    },
  });
}
