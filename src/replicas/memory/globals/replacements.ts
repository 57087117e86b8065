import { type Realm, currentRealm } from '../realm.js';

type AnyFunction = (...args: never[]) => unknown;

/** Changes to global objects, which can be undone. */
export class Replacements {
  private readonly undos: (() => void)[] = [];

  define(target: object, name: PropertyKey, descriptor: PropertyDescriptor): void {
    const before = Object.getOwnPropertyDescriptor(target, name);
    Object.defineProperty(target, name, { enumerable: !!before?.enumerable, configurable: true, ...descriptor });
    this.undos.push(() => {
      // Whoever has replaced it since may pass calls on to ours, which does no harm.
      const now = Object.getOwnPropertyDescriptor(target, name);
      if (now?.value !== descriptor.value || now?.get !== descriptor.get) return;
      if (before) Object.defineProperty(target, name, before);
      else Reflect.deleteProperty(target, name);
    });
  }

  value(target: object, name: PropertyKey, value: unknown): void {
    this.define(target, name, { value, writable: true });
  }

  /**
   * Replaces a function by one that asks at each call whose code is running, so a library may keep it. Outside a realm
   * it is the real one. `inside` gets that too, with the same arguments, and the call's `this`.
   */
  inRealms<Args extends unknown[]>(
    target: object,
    name: string,
    inside: (realm: Realm, args: Args, real: () => unknown, self: unknown) => unknown,
  ): void {
    const real = Reflect.get(target, name) as AnyFunction;
    function replacement(this: unknown, ...args: Args): unknown {
      const realm = currentRealm();
      return realm ? inside(realm, args, () => Reflect.apply(real, this, args), this) : Reflect.apply(real, this, args);
    }
    // It inherits such properties as `util.promisify.custom`.
    this.value(target, name, Object.setPrototypeOf(replacement, real));
  }

  /** It comes after the changes that are made later have been undone. */
  onUndo(callback: () => void): void {
    this.undos.push(callback);
  }

  undo(): void {
    for (const undo of this.undos.splice(0).reverse()) undo();
  }
}
