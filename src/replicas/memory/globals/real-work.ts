// Work that an app's code hands to Node's real event loop. The clock waits for the few kinds that have one result
// whenever they end. Any other is an escape.
import { createHook } from 'node:async_hooks';
import { clearTimeout, setTimeout } from 'node:timers';
import { Worker } from 'node:worker_threads';
import { framesIn, stackHere } from '../../../search/stack.js';
import { LOADED_TOO_EARLY, MAX_FRAMES, framesHere, isAppFrame } from '../escapes.js';
import { type Realm, currentRealm, outsideRealms } from '../realm.js';
import type { Replacements } from './replacements.js';

const realTimers = { setTimeout, clearTimeout };

const USE_STORAGE = 'Keep data in `storage` or `localStorage`, and replace what needs real I/O by a stand-in.';
const USE_SYNC = 'That ends at a real time. Use the synchronous form of that call.';
const USE_NO_THREAD = 'That runs on real time. Call its code directly.';

/** By the type of Node's async resource: what the host did, and what to do about it. */
const ESCAPES: Record<string, [what: string, advice: string]> = {
  Timeout: ['set a real timer', LOADED_TOO_EARLY],
  Immediate: ['called the real setImmediate', LOADED_TOO_EARLY],
  FSREQCALLBACK: ['did real I/O on a file', USE_STORAGE],
  FSREQPROMISE: ['did real I/O on a file', USE_STORAGE],
  FSEVENTWRAP: ['watched a real file', USE_STORAGE],
  STATWATCHER: ['watched a real file', USE_STORAGE],
  GETADDRINFOREQWRAP: ['did real I/O, a DNS lookup', USE_STORAGE],
  QUERYWRAP: ['did real I/O, a DNS lookup', USE_STORAGE],
  UDPWRAP: ['opened a real UDP socket', USE_STORAGE],
  PROCESSWRAP: ['started a real process', USE_STORAGE],
  WORKER: ['started a real worker thread', USE_NO_THREAD],
  MESSAGEPORT: [
    'opened a real MessageChannel or BroadcastChannel',
    `${USE_NO_THREAD} For a library: ${LOADED_TOO_EARLY}`,
  ],
  ZLIB: ["used zlib on Node's threads", USE_SYNC],
};

const OF_THE_LOADER = /node:internal\/modules\//;
/** Work that is started here never comes back to the app. */
const OF_HOUSEKEEPING =
  /node:(?:internal\/(?:http|console|structured_clone|process\/warning|bootstrap)|_http_common)|Sync\]? \(node:zlib|syncBufferWrapper|[\\/]playwright(?:-core)?[\\/]lib[\\/]/;

// This package loads it too, so it is often too early. Its keys and masks reach no message.
const OF_WEBSOCKET_MASKS = /[\\/]node_modules[\\/]ws[\\/]/;

export function replaceRealWork(replace: Replacements): void {
  const hook = createHook({
    init(_id, type, _trigger, resource: object) {
      if (type === 'PROMISE' || type === 'TickObject') return;
      const realm = currentRealm();
      if (realm && !realm.isEnded) outsideRealms(() => noteResource(realm, type, resource));
    },
  }).enable();
  replace.onUndo(() => hook.disable());
  waitForLoaderThread(replace);

  const subtle = Object.getPrototypeOf(crypto.subtle) as object;
  for (const name of Object.getOwnPropertyNames(subtle))
    if (name !== 'constructor') replace.inRealms(subtle, name, (realm, _, real) => waitFor(realm, real));
  for (const name of ['compile', 'instantiate'])
    replace.inRealms(WebAssembly, name, (realm, _, real) => waitFor(realm, real));
  replace.inRealms(process, 'exit', (realm) => {
    throw realm.escape('called process.exit', 'That would end the test. Throw an error in its place.');
  });
}

function noteResource(realm: Realm, type: string, resource: object): void {
  if (type.endsWith('REQUEST')) return noteCryptoJob(realm, type, resource);
  if (!Object.hasOwn(ESCAPES, type)) return;
  const frames = framesHere();
  const firstOfApp = frames.findIndex((frame) => isAppFrame(frame) && !OF_HOUSEKEEPING.test(frame));
  const inner = firstOfApp < 0 ? frames : frames.slice(0, firstOfApp);
  const isLoading = frames.some((frame) => OF_THE_LOADER.test(frame)) || (isReadingModule && firstOfApp < 0);
  if (isLoading && type.startsWith('FSREQ')) return waitForModuleFile(realm);
  if (inner.some((frame) => OF_HOUSEKEEPING.test(frame) || OF_THE_LOADER.test(frame))) return;
  realm.escape(...ESCAPES[type]!, frames);
  // An interval would go on for as long as the worker.
  if (type === 'Timeout') queueMicrotask(() => realTimers.clearTimeout(resource as NodeJS.Timeout));
}

/** Each synchronous call of node:crypto is a job too. Only the others get a callback. */
function noteCryptoJob(realm: Realm, type: string, job: object): void {
  const origin = stackHere(MAX_FRAMES);
  if (type === 'RANDOMBYTESREQUEST' && !OF_WEBSOCKET_MASKS.test(framesIn(origin).find(isAppFrame) ?? ''))
    realm.escape('drew real random bytes', LOADED_TOO_EARLY, framesIn(origin));
  queueMicrotask(
    () => 'ondone' in job && realm.escape("used node:crypto on Node's threads", USE_SYNC, framesIn(origin)),
  );
}

/** Time stands still until the work is done, and its result comes in the order of the calls. */
function waitFor(realm: Realm, work: () => unknown): Promise<unknown> {
  const result = outsideRealms(work) as Promise<unknown>;
  const resume = realm.clock.pause();
  result.then(resume, resume);
  return new Promise((resolve) => realm.after(0, () => resolve(result)));
}

let isReadingModule = false;

function waitForModuleFile(realm: Realm): void {
  if (isReadingModule) return;
  isReadingModule = true;
  const resume = realm.clock.pause();
  const look = (): void => {
    isReadingModule = process.getActiveResourcesInfo().some((name) => /^(?:FSReq|CloseReq)/.test(name));
    if (isReadingModule) realTimers.setTimeout(look, 1);
    else resume();
  };
  realTimers.setTimeout(look, 1);
}

/** Under a loader such as Playwright's, each `import()` asks another thread. Node refs that until it has answered. */
function waitForLoaderThread(replace: Replacements): void {
  const resumes = new Map<unknown, () => void>();
  replace.inRealms(Worker.prototype, 'ref', (realm, _, real, worker) => {
    const isLoader = (worker as Worker).constructor.name === 'InternalWorker';
    if (isLoader && !resumes.has(worker)) resumes.set(worker, realm.clock.pause());
    return real();
  });
  const unref = Reflect.get(Worker.prototype, 'unref');
  replace.value(Worker.prototype, 'unref', function (this: Worker): void {
    resumes.get(this)?.();
    resumes.delete(this);
    unref.call(this);
  });
}
