// These run in a page, and give what it has stored.
import type { Named } from '../secrets/origins.js';

export function storedItems(): Named[] {
  const passwords = document.querySelectorAll<HTMLInputElement>('input[type=password]');
  return [
    ...Array.from(passwords, ({ value }) => ({ name: 'password', value })),
    ...[localStorage, sessionStorage].flatMap((storage) =>
      Object.entries<string>(storage).map(([name, value]) => ({ name, value: value.slice(0, 65_536) })),
    ),
  ];
}

/** The first few records of each store in IndexedDB: one that holds a login has little else. */
export async function databaseItems(): Promise<Named[]> {
  const [maxRecords, maxLength] = [20, 65_536];
  function resultOf<T>(request: IDBRequest<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      request.addEventListener('success', () => resolve(request.result));
      request.addEventListener('error', () => reject(request.error));
    });
  }
  const withoutBinary = (_: string, value: unknown): unknown =>
    ArrayBuffer.isView(value) || typeof value === 'bigint' ? undefined : value;
  async function itemsIn(store: IDBObjectStore): Promise<Named[]> {
    const [keys, values] = await Promise.all([
      resultOf(store.getAllKeys(null, maxRecords)),
      resultOf<unknown[]>(store.getAll(null, maxRecords)),
    ]);
    return keys.flatMap((key, index) => {
      const name = `${store.name} ${typeof key === 'string' ? key : ''}`;
      const record = values[index];
      // Such as { key: 'authToken', value: … }.
      const { value: inner } = Object(record) as { value?: unknown };
      return [record, inner].flatMap((each) => {
        const value = typeof each === 'string' ? each : JSON.stringify(each, withoutBinary);
        return value ? { name, value: value.slice(0, maxLength) } : [];
      });
    });
  }
  const items: Named[] = [];
  for (const { name } of await indexedDB.databases()) {
    const opening = indexedDB.open(name!);
    // It has been deleted meanwhile, and must not be made again.
    opening.addEventListener('upgradeneeded', () => opening.transaction!.abort());
    const database = await resultOf(opening);
    const stores = Array.from(database.objectStoreNames, (store) => database.transaction(store).objectStore(store));
    const reading = Promise.allSettled(stores.map(itemsIn));
    // It closes once these have ended, and so blocks no upgrade by the app.
    database.close();
    for (const read of await reading) if (read.status === 'fulfilled') items.push(...read.value);
  }
  return items;
}
