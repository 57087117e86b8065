import timers from 'node:timers';
import timerPromises from 'node:timers/promises';
import { type Realm, currentRealm } from '../realm.js';
import { type Handler, Timer, type TimerKind } from '../time/timers.js';
import type { Replacements } from './replacements.js';

const SECOND_NS = 1_000_000_000n;

export function replaceTime(replace: Replacements): void {
  for (const target of [globalThis, timers]) replaceTimers(replace, target);
  replace.inRealms(timerPromises, 'setTimeout', (realm, [ms, value, options]: [number, unknown, Abortable?]) =>
    promised(realm, 'timeout', ms, value, options),
  );
  replace.inRealms(timerPromises, 'setImmediate', (realm, [value, options]: [unknown, Abortable?]) =>
    promised(realm, 'immediate', 0, value, options),
  );
  replace.inRealms(timerPromises, 'setInterval', async function* (realm, args: [number, unknown, Abortable?]) {
    for (;;) yield await promised(realm, 'timeout', ...args);
  });
  replace.inRealms(AbortSignal, 'timeout', (realm, [ms]: [number]) => {
    const controller = new AbortController();
    realm.after(ms, () => controller.abort(new DOMException('signal timed out', 'TimeoutError')));
    return controller.signal;
  });
  replace.inRealms(performance, 'now', (realm) => realm.performanceNow());
  const { timeOrigin } = performance;
  replace.define(performance, 'timeOrigin', {
    get() {
      const realm = currentRealm();
      return realm ? realm.dateNow() - Math.floor(realm.performanceNow()) : timeOrigin;
    },
  });
  replaceHrtime(replace);
  replaceDate(replace);
}

function replaceTimers(replace: Replacements, target: object): void {
  const kinds = { setTimeout: 'timeout', setInterval: 'interval', setImmediate: 'immediate' } as const;
  for (const [name, kind] of Object.entries(kinds)) {
    replace.inRealms(target, name, (realm, [handler, ...args]: [Handler, ...unknown[]], real) => {
      // The real one says what is wrong.
      if (typeof handler !== 'function') return real();
      return realm.timers.set(kind, handler, kind === 'immediate' ? 0 : args.shift(), args);
    });
    replace.inRealms(target, name.replace('set', 'clear'), (realm, [timer]: [unknown], real) => {
      if (timer instanceof Timer) timer.close();
      else if (typeof timer === 'object') real();
      else realm.timers.waiting.get(Number(timer))?.close();
    });
  }
}

interface Abortable {
  signal?: AbortSignal;
}

function promised(realm: Realm, kind: TimerKind, ms: number, value: unknown, options?: Abortable): Promise<unknown> {
  const signal = options?.signal;
  return new Promise((resolve, reject) => {
    const finish = (): void => {
      signal?.removeEventListener('abort', abort);
      resolve(value);
    };
    const timer = realm.timers.set(kind, finish, ms, []);
    function abort(): void {
      timer.close();
      const error = new Error('The operation was aborted', { cause: signal?.reason });
      reject(Object.assign(error, { name: 'AbortError', code: 'ABORT_ERR' }));
    }
    if (signal?.aborted) abort();
    else signal?.addEventListener('abort', abort, { once: true });
  });
}

function replaceHrtime(replace: Replacements): void {
  const nanosecondsOf = (realm: Realm): bigint => BigInt(Math.round(realm.performanceNow() * 1e6));
  replace.inRealms(process.hrtime, 'bigint', nanosecondsOf);
  replace.inRealms(process, 'hrtime', (realm, [[seconds, nanoseconds] = [0, 0]]: [[number, number]?]) => {
    const elapsed = nanosecondsOf(realm) - BigInt(seconds) * SECOND_NS - BigInt(nanoseconds);
    return [Number(elapsed / SECOND_NS), Number(elapsed % SECOND_NS)];
  });
  replace.inRealms(process, 'uptime', (realm) => realm.performanceNow() / 1000);
}

function replaceDate(replace: Replacements): void {
  replace.inRealms(Date, 'now', (realm) => realm.dateNow());
  const replacement = new Proxy(Date, {
    apply: (real) => new real(real.now()).toString(),
    construct(real, args, subclass) {
      const realm = args.length === 0 ? currentRealm() : undefined;
      return Reflect.construct(real, realm ? [realm.dateNow()] : args, subclass) as object;
    },
  });
  // Libraries compare a value's constructor with `Date`.
  replace.value(Date.prototype, 'constructor', replacement);
  replace.value(globalThis, 'Date', replacement);
}
