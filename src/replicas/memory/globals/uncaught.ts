import { currentRealm } from '../realm.js';
import type { Replacements } from './replacements.js';

type Emit = (...args: unknown[]) => boolean;

/**
 * Gives each realm the errors that its code has not caught. A listener on `process` would not keep them from the test
 * runner's own listeners, which fail the test and end the worker.
 */
export function replaceUncaught(replace: Replacements): void {
  const revokers = new WeakMap<object, (() => void) | undefined>();
  const inFrontOf = (emit: Emit): Emit =>
    function (this: unknown, ...args) {
      const [event, subject, promise] = args as [string, object, object];
      const realm = currentRealm();
      if (realm && event === 'uncaughtException') realm.report(subject, false);
      else if (realm && event === 'unhandledRejection') revokers.set(promise, realm.report(subject, true));
      else if (event === 'rejectionHandled' && revokers.has(subject)) revokers.get(subject)?.();
      else return emit.apply(this, args);
      return true;
    };
  // Others assign to it meanwhile, as signal-exit does at each atomic write of a file.
  let theirs = Reflect.get(process, 'emit') as Emit;
  let ours = inFrontOf(theirs);
  replace.onUndo(() => Reflect.set(process, 'emit', theirs));
  replace.define(process, 'emit', { get: () => ours, set: (emit: Emit) => (ours = inFrontOf((theirs = emit))) });
  // Node has left a microtask's context by the time that it reports its error.
  const enqueue = queueMicrotask;
  replace.inRealms(globalThis, 'queueMicrotask', (realm, [task]: [() => void]) => enqueue(() => realm.runTask(task)));
}
