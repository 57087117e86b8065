import nodeCrypto from 'node:crypto';
import type { Realm } from '../realm.js';
import type { Replacements } from './replacements.js';

type Filled = ArrayBufferLike | ArrayBufferView;

export function replaceRandomness(replace: Replacements): void {
  replace.inRealms(Math, 'random', ({ host }) => host.random());
  replace.inRealms(crypto, 'getRandomValues', (realm, [view]: [Filled]) => fill(realm, view));
  for (const target of [crypto, nodeCrypto]) replace.inRealms(target, 'randomUUID', randomUuid);
  replace.inRealms(nodeCrypto, 'randomFillSync', (realm, args: [Filled, number?, number?]) => fill(realm, ...args));
  replaceWithCallback(replace, 'randomFill', fill);
  replaceWithCallback(replace, 'randomBytes', ({ host }, size: number) => host.randomBytes(size));
  replaceWithCallback(replace, 'randomInt', ({ host }, first: number, second?: number) => {
    const [min, max] = second === undefined ? [0, first] : [first, second];
    return min + Math.floor(host.random() * (max - min));
  });
}

/** For a function of node:crypto that gives its result to a callback, if it gets one. */
function replaceWithCallback<Args extends unknown[]>(
  replace: Replacements,
  name: string,
  draw: (realm: Realm, ...args: Args) => unknown,
): void {
  replace.inRealms(nodeCrypto, name, (realm, args: unknown[]) => {
    const callback = args.at(-1);
    if (typeof callback !== 'function') return draw(realm, ...(args as Args));
    const result = draw(realm, ...(args.slice(0, -1) as Args));
    return void realm.after(0, () => callback(null, result));
  });
}

/** `offset` and `size` count its items. */
function fill({ host }: Realm, target: Filled, offset = 0, size?: number): Filled {
  const isView = ArrayBuffer.isView(target);
  const bytes = isView ? new Uint8Array(target.buffer, target.byteOffset, target.byteLength) : new Uint8Array(target);
  const width = (target as Partial<Uint8Array>).BYTES_PER_ELEMENT ?? 1;
  const part = bytes.subarray(offset * width, size === undefined ? undefined : (offset + size) * width);
  part.set(host.randomBytes(part.length));
  return target;
}

/** Of version 4 (RFC 9562). */
function randomUuid({ host }: Realm): string {
  const bytes = host.randomBytes(16);
  bytes[6] = 0x40 | (bytes[6]! & 0x0f);
  bytes[8] = 0x80 | (bytes[8]! & 0x3f);
  return bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}
