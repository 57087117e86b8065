import { EventEmitter } from 'node:events';
import type { Realm } from '../realm.js';
import type { Replacements } from './replacements.js';

type Listener = (...args: unknown[]) => void;

/** A listener on an emitter that outlives its realm, such as `process`, is removed as that realm ends. */
export function replaceEmitters(replace: Replacements): void {
  const makers = new WeakMap<object, Realm>();
  // Each emitter's constructor calls it.
  replace.inRealms(EventEmitter, 'init', (realm, _, real, emitter) => {
    makers.set(emitter as object, realm);
    return real();
  });
  for (const name of ['on', 'addListener', 'prependListener']) {
    replace.inRealms(EventEmitter.prototype, name, (realm, [type, listener]: [string, Listener], real, emitter) => {
      if (makers.get(emitter as object) !== realm)
        realm.onEnd.add(() => (emitter as EventEmitter).removeListener(type, listener));
      return real();
    });
  }
}
