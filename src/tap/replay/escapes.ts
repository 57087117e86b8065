import type { Session } from '../../browser/sessions.js';
import { findUnseen } from '../late-worker.js';
import { endpointOf } from '../tape/catalogue.js';
import type { Address } from './library.js';

const ADVICE = {
  socket:
    'the app took the WebSocket constructor before the replay began, or uses WebSocketStream. Start the replay before the page loads',
  worker:
    'its shared or service worker was running before it could be watched. Start the replay before the page loads, and load a shared worker from an http(s) URL',
};

/**
 * Tells of each request that was for the tape and went to the network. Call it right after the session's set-up is sent.
 * Resolves when those from before that are known.
 */
export async function watchEscapes(
  session: Session,
  claims: (request: Address) => boolean,
  hasWebSockets: boolean,
  tell: (message: string) => void,
): Promise<void> {
  function check(request: Address, advice: string): boolean {
    if (!claims(request)) return false;
    tell(`${endpointOf({ ...request, url: request.url.href })} went to the network, not to the replay: ${advice}.`);
    return true;
  }

  const isOnItsOwn = session.type === 'shared_worker' || session.type === 'service_worker';
  // A stand-in makes no connection.
  session.on('Network.webSocketCreated', ({ url }) =>
    check({ kind: 'websocket', method: 'GET', url: new URL(url) }, isOnItsOwn ? ADVICE.worker : ADVICE.socket),
  );
  if (!isOnItsOwn) return;

  const unpaused = new Map<string, Address>();
  const paused = new Set<string>();
  // The browser pauses requests sooner than a busy worker tells of them. Those in between are unseen, and yet replayed.
  const announced = new Set<string>();
  let pausedUnseen: { networkId: string; url: string }[] = [];
  const wasPausedUnseen = (url?: string): boolean => pausedUnseen.some((pause) => pause.url === (url ?? pause.url));
  session.on('Network.requestWillBeSent', ({ requestId, type = '', request: { method, url } }) => {
    announced.add(requestId);
    pausedUnseen = pausedUnseen.filter(({ networkId }) => networkId !== requestId);
    if (['Fetch', 'XHR', 'EventSource'].includes(type))
      unpaused.set(requestId, { kind: 'http', method, url: new URL(url) });
  });
  session.on('Fetch.requestPaused', ({ networkId = '', request: { url } }) => {
    paused.add(networkId);
    if (!announced.has(networkId)) pausedUnseen.push({ networkId, url });
  });
  function settle(requestId: string, isFromNetwork: boolean): void {
    const request = unpaused.get(requestId);
    unpaused.delete(requestId);
    announced.delete(requestId);
    if (!paused.delete(requestId) && request && isFromNetwork) check(request, ADVICE.worker);
  }
  // One that a route or a service worker answers has no address.
  session.on('Network.responseReceived', ({ requestId, response }) =>
    settle(requestId, !!response.remoteIPAddress && !response.fromServiceWorker),
  );
  session.on('Network.loadingFailed', ({ requestId, canceled, blockedReason }) =>
    settle(requestId, !canceled && !blockedReason),
  );
  await findUnseen(session, ({ kind, url }) => {
    if (kind === 'websocket' ? !hasWebSockets : wasPausedUnseen(url)) return;
    if (!url) return tell(`A request may have gone to the network, not to the replay: ${ADVICE.worker}.`);
    ['GET', 'POST'].some((method) => check({ kind, method, url: new URL(url) }, ADVICE.worker));
  });
}
