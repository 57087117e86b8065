import { createRxDatabase } from 'rxdb';
import { replicateRxCollection } from 'rxdb/plugins/replication';
import { getRxStorageDexie } from 'rxdb/plugins/storage-dexie';
import { Subject } from 'rxjs';
import { mountList, room } from '../list.js';

const properties = { id: { type: 'string', maxLength: 36 }, text: { type: 'string' }, serial: { type: 'number' } };
const database = await createRxDatabase({ name: `list-${room}`, storage: getRxStorageDexie(), multiInstance: false });
const { items } = await database.addCollections({
  items: { schema: { version: 0, primaryKey: 'id', type: 'object', properties } },
});

async function call(path, options) {
  const response = await fetch(`/api/${room}/${path}`, options);
  if (!response.ok) throw new Error(`${path} answered ${response.status}`);
  return response.json();
}

const stream$ = new Subject();
const events = new EventSource(`/api/${room}/stream`);
events.onopen = () => stream$.next('RESYNC');
events.onmessage = ({ data }) => stream$.next(JSON.parse(data));
replicateRxCollection({
  collection: items,
  replicationIdentifier: room,
  push: { handler: (changes) => call('push', { method: 'POST', body: JSON.stringify(changes) }) },
  pull: { handler: (checkpoint, limit) => call(`pull?after=${checkpoint?.serial ?? 0}&limit=${limit}`), stream$ },
});

let rows = [];
const show = mountList({
  add: (text) => items.insert({ id: crypto.randomUUID(), text }),
  remove: (index) => rows[index].incrementalRemove(),
});
items.find().$.subscribe((found) => {
  rows = found;
  show(rows.map(({ text, serial }) => `${text} (${serial ? `no. ${serial}` : 'not saved'})`));
});
