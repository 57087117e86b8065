import { within } from '../browser/callback.js';
import type { Session } from '../browser/sessions.js';
import { noop } from './noop.js';

/** A request that was not seen to start. A response that is half read, or a socket that has gone, does not say where it came from. */
export interface Unseen {
  kind: 'http' | 'websocket';
  url?: string;
}

const LIMIT_MS = 10_000;
const ANSWERED = `performance.getEntriesByType('resource')
  .filter(({ initiatorType }) => ['fetch', 'xmlhttprequest'].includes(initiatorType)).map(({ name }) => name)`;

/**
 * Nothing can keep a shared worker waiting whose script does not come from the network. If one was quicker than we
 * were, this finds what it has asked for meanwhile. Call it right after the commands that had to be in time.
 */
export async function findUnseen(session: Session, onUnseen: (request: Unseen) => void): Promise<void> {
  if (session.type === 'shared_worker' && session.isNew) await within(LIMIT_MS, search(session, onUnseen).catch(noop));
}

async function search(session: Session, onUnseen: (request: Unseen) => void): Promise<void> {
  const seen = new Set<string>();
  const strangers = new Set<string>();
  /** The URL of each open response that we know of. */
  const open = new Map<string, string>();
  let hasRun = false;
  session.on('Inspector.workerScriptLoaded', () => (hasRun = true));
  session.on('Network.webSocketCreated', ({ requestId, url }) => seen.add(requestId).add(url));
  const onSocketEvent = ({ requestId }: { requestId: string }): unknown =>
    seen.has(requestId) || strangers.add(requestId);
  session.on('Network.webSocketFrameReceived', onSocketEvent).on('Network.webSocketClosed', onSocketEvent);
  session.on('Network.requestWillBeSent', ({ requestId, request }) => seen.add(requestId).add(request.url));
  const onEnd = ({ requestId }: { requestId: string }): unknown => open.delete(requestId);
  session.on('Network.loadingFinished', onEnd).on('Network.loadingFailed', onEnd);
  // The type of a request whose start was missed is not known, so only code is left out.
  session.on('Network.responseReceived', ({ requestId, response: { url, mimeType } }) => {
    const isCode = requestId === session.targetId || /javascript|wasm/.test(mimeType) || !url.startsWith('http');
    if (isCode) return;
    open.set(requestId, url);
    if (!seen.has(requestId)) onUnseen({ kind: 'http', url });
  });
  await session.send('Runtime.evaluate', { expression: '0' });
  if (!hasRun) return;

  // This comes first, since a search for objects collects garbage, and a script that has run may be some.
  const usesSockets = await mayHaveUsed(session, 'WebSocket');
  const openBefore = [...open.values()];
  const [sockets, sources, requests, responses, bodies] = await Promise.all(
    ['WebSocket', 'EventSource', 'XMLHttpRequest', 'Response', 'ReadableStream'].map((name) =>
      urlsOfAll(session, name),
    ),
  );
  const { result } = await session.send('Runtime.evaluate', { expression: ANSWERED, returnByValue: true });
  const tell = (kind: Unseen['kind'], urls: string[] = []): void =>
    urls.filter((url) => url && !seen.has(url)).forEach((url) => onUnseen({ kind, url }));
  tell('websocket', sockets);
  for (const urls of [result.value as string[], sources, requests, responses]) tell('http', urls);
  // A socket that came and went before we were there has left no trace.
  const mayBeGone = sockets!.length === 0 && usesSockets;
  if (mayBeGone || strangers.size > sockets!.length) onUnseen({ kind: 'websocket' });
  // A body that is being read outlives its response, and so its URL.
  if (bodies!.length > new Set([...openBefore, ...open.values(), ...responses!]).size) onUnseen({ kind: 'http' });
}

/** Whether a `blob:` or `data:` script of the worker has this word, other than in a function that has not run. */
async function mayHaveUsed(session: Session, word: string): Promise<boolean> {
  const scriptIds: string[] = [];
  session.on('Debugger.scriptParsed', ({ scriptId, url }) => /^(blob|data):/.test(url) && scriptIds.push(scriptId));
  const [{ result: coverage }] = await Promise.all([
    session.send('Profiler.getBestEffortCoverage'),
    session.send('Debugger.enable'),
  ]);
  const uses = scriptIds.map(async (scriptId) => {
    const { scriptSource } = await session.send('Debugger.getScriptSource', { scriptId });
    // Outer functions come first.
    const ranges = coverage.find((each) => each.scriptId === scriptId)?.functions.flatMap((each) => each.ranges) ?? [];
    return [...scriptSource.matchAll(new RegExp(`\\b${word}\\b`, 'g'))].some(
      ({ index }) => ranges.findLast((range) => range.startOffset <= index && index < range.endOffset)?.count !== 0,
    );
  });
  const [used] = await Promise.all([Promise.all(uses), session.send('Debugger.disable')]);
  return used.includes(true);
}

/** For each live object of a class, its URL or an empty string. A stream counts only while it is read. */
async function urlsOfAll(session: Session, className: string): Promise<string[]> {
  const prototype = await session.send('Runtime.evaluate', { expression: `${className}.prototype` });
  const { objects } = await session.send('Runtime.queryObjects', { prototypeObjectId: prototype.result.objectId! });
  const { result } = await session.send('Runtime.callFunctionOn', {
    objectId: objects.objectId,
    functionDeclaration: `function () {
        return this.filter((each) => !Object.hasOwn(each, 'constructor') && each.locked !== false).map((each) => each.url ?? each.responseURL ?? '');
      }`,
    returnByValue: true,
  });
  return result.value as string[];
}
