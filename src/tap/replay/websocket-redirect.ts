import { type Session, hasDocument } from '../sessions.js';

/**
 * CDP cannot redirect a WebSocket, and Playwright's mock of one can neither be reset nor reach workers. So the
 * constructor asks `lookupUrl` where to connect, and the page gets a real socket.
 */
export function redirectWebSockets(session: Session, lookupUrl: string): Promise<unknown> {
  const source = `(${wrapConstructor.toString()})(${JSON.stringify(lookupUrl)})`;
  // A service worker has no synchronous request to ask with.
  if (session.type === 'service_worker') return Promise.resolve();
  if (!hasDocument(session)) return session.send('Runtime.evaluate', { expression: source });
  return Promise.all([
    session.send('Page.enable'),
    session.send('Page.setBypassCSP', { enabled: true }),
    session.send('Page.addScriptToEvaluateOnNewDocument', { source, runImmediately: true }),
  ]);
}

/** Runs in the page. */
function wrapConstructor(lookupUrl: string): void {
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
