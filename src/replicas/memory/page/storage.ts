import { fire } from './events.js';
import { currentPage } from './page.js';

/** A browser's Storage, with the items of whichever page uses it. */
export function storageOf(area: 'localStorage' | 'sessionStorage'): object {
  const items = (): Map<string, string> => currentPage()[area];

  function change(key: string | null, newValue: string | null): void {
    const page = currentPage();
    const oldValue = key === null ? null : methods.getItem(key);
    if (page.isEnded || (key === null ? page[area].size === 0 : oldValue === newValue)) return;
    if (key === null) page[area].clear();
    else if (newValue === null) page[area].delete(key);
    else page[area].set(key, newValue);
    if (area === 'sessionStorage') return;
    for (const other of page.profile.pages) {
      if (other === page) continue;
      other.deliver(() => fire(other.events, 'storage', { key, oldValue, newValue, storageArea: storage }));
    }
  }

  const methods = {
    get length(): number {
      return items().size;
    },
    key: (index: number): string | null => [...items().keys()][index] ?? null,
    getItem: (key: unknown): string | null => items().get(String(key)) ?? null,
    setItem: (key: unknown, value: unknown): void => change(String(key), String(value)),
    removeItem: (key: unknown): void => change(String(key), null),
    clear: (): void => change(null, null),
  };
  // Items are also properties.
  const storage: object = new Proxy(methods, {
    get: (_, key): unknown =>
      key in methods || typeof key === 'symbol' ? Reflect.get(methods, key) : items().get(key),
    set: (_, key, value) => (methods.setItem(key, value), true),
    deleteProperty: (_, key) => (methods.removeItem(key), true),
    has: (_, key) => key in methods || items().has(String(key)),
    ownKeys: () => [...items().keys()],
    getOwnPropertyDescriptor(_, key) {
      const value = items().get(String(key));
      return value === undefined ? undefined : { value, enumerable: true, configurable: true, writable: true };
    },
  });
  return storage;
}
