import { createHook } from 'node:async_hooks';
import { inspect } from 'node:util';
import { promiseHooks } from 'node:v8';
import { SetupError } from '../base/errors.js';
import { type Origin, framesIn, isSourceFrame, stackHere } from '../search/stack.js';
import { LateUseError } from './engine/context.js';
import type { RunFailure, Simulation } from './engine/simulation.js';

const NO_ESCAPED_WORK = 'noEscapedWork';

/** Work that a callback has handed to Node's event loop. */
interface Deferred {
  what: string;
  caller: string;
  node: number | undefined;
  origin: Origin;
  /** The promise that it waits for, or Node's own record of a timer or a tick. */
  source: object;
}

const NAMES: Record<string, string> = {
  Timeout: 'a real timer',
  Immediate: 'setImmediate',
  TickObject: 'process.nextTick',
  Microtask: 'queueMicrotask',
  MESSAGEPORT: 'a MessageChannel',
};
const IO = 'an I/O callback';
// Where Node keeps the callback of a request to the file system, the network or a thread of its pool.
const IO_CALLBACKS = ['oncomplete', 'ondone'];
const HOOKED_MS = 20;
const MAX_FRAMES = 50;
const ENGINE_FRAME = /[\\/]src[\\/]sim[\\/](engine[\\/]\w+|escapes)\.[jt]s:/;
// Printing, and Playwright's `expect`, defer work of their own that never comes back to the system.
const REPORTING_FRAME =
  /node:(internal\/(console|fs\/sync_write_stream|process\/warning)|net:)|[\\/]playwright(-core)?[\\/]lib[\\/]/;
const ADVICE =
  'That work would run after the simulation, where no check sees it. Do it before returning, or put it off with ctx.setTimer.';

/** The run that is going on, with what it has deferred and all the promises that it has made. */
let current: { sim: Simulation; deferred: Deferred[]; promises: Set<Promise<unknown>> } | undefined;
let isHooked = false;

/** Runs a simulation. It fails `noEscapedWork` if a handler or a check leaves work to the event loop. */
export function runWatched(sim: Simulation): Simulation {
  if (!isHooked) hookForAWhile();
  const outer = current;
  const { deferred, promises } = (current = { sim, deferred: [], promises: new Set() });
  try {
    return sim.run(() => failureOf(deferred.find(escapes)));
  } finally {
    current = outer;
    if (sim.failure?.name === NO_ESCAPED_WORK) muteLateUse(deferred, promises);
  }
}

/** For a campaign. Its checks see only part of such a system, so there is nothing to shrink or to ignore. */
export function runSynchronous(sim: Simulation): Simulation {
  const { failure } = runWatched(sim);
  if (failure?.name === NO_ESCAPED_WORK) throw new SetupError(failure.detail);
  return sim;
}

/** Turning hooks on and off costs as much as a short run, so many runs share one turn. No timer fires within a run. */
function hookForAWhile(): void {
  isHooked = true;
  const hook = createHook({
    init(_id, type, _trigger, resource: object) {
      if (!current) return;
      if (type in NAMES) note(NAMES[type]!, resource);
      // Each synchronous call of node:crypto makes a REQUEST too, and a stack would cost more than the call.
      else if (type.endsWith('REQUEST')) note(IO, resource, {});
      else if (type.includes('REQ')) note(IO, resource);
    },
  }).enable();
  const stopPromises = promiseHooks.createHook({
    init(promise, parent: Promise<unknown> | undefined) {
      current?.promises.add(promise);
      // A promise alone is no work. One that has a parent comes from `then` or `await`.
      if (current && parent) note('a promise', parent);
    },
    settled(promise) {
      // So a handler wakes a loop that was waiting before the run.
      if (current?.sim.runningOn && !current.promises.has(promise)) note('a promise', promise);
    },
  });
  setTimeout(() => {
    hook.disable();
    stopPromises();
    isHooked = false;
  }, HOOKED_MS).unref();
}

function note(what: string, source: object, origin = stackHere(MAX_FRAMES)): void {
  const { sim, deferred } = current!;
  deferred.push({ what, source, caller: sim.caller(), node: sim.runningOn || undefined, origin });
}

/** The frames between our hook and the engine, the innermost first. */
function framesOf({ origin }: Deferred): string[] {
  const frames = framesIn(origin);
  const first = frames.findIndex((frame) => !ENGINE_FRAME.test(frame));
  const end = frames.findIndex((frame, index) => index > first && ENGINE_FRAME.test(frame));
  return frames.slice(first, end < 0 ? undefined : end);
}

function escapes(work: Deferred): boolean {
  const { source } = work;
  // A timer that was cleared.
  if (Reflect.get(source, '_destroyed') === true) return false;
  // The request of a synchronous call.
  if (work.what === IO && !IO_CALLBACKS.some((key) => Reflect.get(source, key))) return false;
  const frames = framesOf(work);
  if (frames.some((frame) => REPORTING_FRAME.test(frame))) return false;
  // A library's housekeeping, such as a cache's, which it would not even keep the process alive for.
  const isUnreferenced = 'hasRef' in source && (source as NodeJS.Timeout).hasRef() === false;
  if (isUnreferenced && placeOf(frames)?.includes('node_modules')) return false;
  // Libraries guard their promises with a `catch`, which has nothing to do until one is rejected.
  const isGuard = source instanceof Promise && frames.some((frame) => frame.startsWith('at Promise.catch '));
  return !isGuard || /^Promise \{\s*<rejected>/.test(inspect(source, { depth: 0 }));
}

function placeOf(frames: string[]): string | undefined {
  return frames.find(isSourceFrame);
}

function failureOf(work: Deferred | undefined): RunFailure | undefined {
  if (!work) return undefined;
  const place = placeOf(framesOf(work));
  const detail = `${work.caller} left work to ${work.what}${place ? `, ${place}` : ''}. ${ADVICE}`;
  return { kind: 'builtIn', name: NO_ESCAPED_WORK, detail, node: work.node };
}

/** The work still runs, and `ctx` throws at it. The run has told of that, so it must not also end the process. */
function muteLateUse(deferred: Deferred[], promises: Set<Promise<unknown>>): void {
  for (const promise of promises) promise.catch(() => {});
  for (const { source } of deferred) {
    for (const key of ['callback', '_onTimeout', '_onImmediate', ...IO_CALLBACKS]) {
      const callback: unknown = Reflect.get(source, key);
      if (typeof callback !== 'function') continue;
      Reflect.set(source, key, function (this: unknown, ...args: unknown[]): void {
        try {
          callback.apply(this, args);
        } catch (error) {
          if (!(error instanceof LateUseError)) throw error;
        }
      });
    }
  }
}
