// Data that merges in any order. A replica's `edits` change it and give what to send; `encode` gives all of it.
import * as Y from 'yjs';

/** One action for each field of a form. */
const fieldEdits = (set) => ({
  setTitle: ({ token }) => set('title', token),
  setOwner: ({ token }) => set('owner', token),
  setNotes: ({ token }) => set('notes', token),
});

function yReplica(shape) {
  const doc = new Y.Doc({ guid: 'doc' });
  // Yjs keeps the source of random numbers that it found on import, which a seed does not reach.
  doc.clientID = Number.parseInt(crypto.randomUUID().slice(0, 8), 16);
  const { view, edits } = shape(doc);
  const sending = (edit) => (step) => {
    let update;
    const keep = (made) => (update = made);
    doc.on('update', keep);
    doc.transact(() => edit(step));
    doc.off('update', keep);
    return update;
  };
  return {
    view,
    edits: Object.fromEntries(Object.entries(edits).map(([name, edit]) => [name, sending(edit)])),
    merge: (update) => Y.applyUpdate(doc, new Uint8Array(update)),
    encode: () => Y.encodeStateAsUpdate(doc),
  };
}

function yText(doc) {
  const text = doc.getText();
  return {
    view: () => text.toJSON(),
    edits: {
      type({ args, token }) {
        const starts = [0, ...Array.from(text.toJSON().matchAll(/ /g), ({ index }) => index + 1)];
        text.insert(starts[args % starts.length], `${token} `);
      },
      deleteWord({ target }) {
        const at = text.toJSON().indexOf(`${target} `);
        if (at >= 0) text.delete(at, target.length + 1);
      },
    },
  };
}

function yRecords(doc) {
  const all = doc.getArray();
  const indexOf = (target) => all.toArray().findIndex((record) => record.get('id') === target);
  const onRecord = (edit) => (step) => indexOf(step.target) >= 0 && edit(all.get(indexOf(step.target)), step);
  return {
    view: () => all.toJSON(),
    edits: {
      add: ({ token }) =>
        all.push([new Y.Map(Object.entries({ id: crypto.randomUUID(), title: token, owner: '', done: false }))]),
      rename: onRecord((record, { token }) => record.set('title', token)),
      setOwner: onRecord((record, { token }) => record.set('owner', token)),
      toggle: onRecord((record) => record.set('done', !record.get('done'))),
      remove: onRecord((_, { target }) => all.delete(indexOf(target))),
    },
  };
}

function yMap(doc) {
  const form = doc.getMap();
  return { view: () => form.toJSON(), edits: fieldEdits((key, value) => form.set(key, value)) };
}

function orSet({ mistake }) {
  const items = new Map();
  const tombstones = new Set();
  function merge(payload) {
    const { added = [], removed = [] } = JSON.parse(payload);
    for (const [tag, text] of added) if (!tombstones.has(tag)) items.set(tag, text);
    for (const tag of removed) {
      items.delete(tag);
      if (mistake !== 'keepsNoTombstones') tombstones.add(tag);
    }
    return payload;
  }
  const tagsOf = (text) => [...items.keys()].filter((tag) => items.get(tag) === text);
  return {
    view: () => [...items.values()].sort((a, b) => a.localeCompare(b)),
    edits: {
      add: ({ token }) => merge(JSON.stringify({ added: [[crypto.randomUUID(), token]] })),
      remove: ({ target }) => merge(JSON.stringify({ removed: tagsOf(target) })),
    },
    merge,
    encode: () => JSON.stringify({ added: [...items], removed: [...tombstones] }),
  };
}

function lwwMap({ mistake }) {
  const writer = crypto.randomUUID();
  const entries = {};
  function beats(entry, old) {
    if (entry.clock !== old.clock) return entry.clock > old.clock;
    return mistake !== 'breaksNoTies' && entry.writer > old.writer;
  }
  function merge(payload) {
    for (const [key, entry] of Object.entries(JSON.parse(payload)))
      if (!entries[key] || beats(entry, entries[key])) entries[key] = entry;
    return payload;
  }
  const set = (key, value) =>
    merge(JSON.stringify({ [key]: { value, clock: (entries[key]?.clock ?? 0) + 1, writer } }));
  return {
    view: () => Object.fromEntries(Object.entries(entries).map(([key, { value }]) => [key, value])),
    edits: fieldEdits(set),
    merge,
    encode: () => JSON.stringify(entries),
  };
}

const CRDTS = {
  yText: () => yReplica(yText),
  yRecords: () => yReplica(yRecords),
  yMap: () => yReplica(yMap),
  orSet,
  lwwMap,
};

export const isCrdt = (design) => design.data in CRDTS;
export const newReplica = (design) => CRDTS[design.data](design);
