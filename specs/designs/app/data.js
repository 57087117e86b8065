// The kinds of data that a server puts in order. Client and server share them.
//   edits    for each action, the op that it makes of the state on the page, or undefined if there is nothing to do
//   apply    the state after an op, which leaves the old state as it was
//   view     what the page shows
//   refuses  the server's own rule
//   commit   what the server makes of an op before it applies it
//   lacks    whether the op's target is gone

export const QUOTA = 4;
export const COLUMNS = ['todo', 'doing', 'done'];

const addText = (_, { token }) => ({ type: 'add', text: token });
const removeText = (items, { target }) => (items.includes(target) ? { type: 'remove', target } : undefined);

const strings = {
  initial: [],
  edits: { add: addText, remove: removeText, clear: () => ({ type: 'clear' }) },
  apply(items, op) {
    if (op.type === 'add') return [...items, op.text];
    return op.type === 'remove' ? items.filter((item) => item !== op.target) : [];
  },
  indexOf: (items, target) => items.indexOf(target),
  targetAt: (items, index) => items[index],
};

const chat = (length) => ({
  initial: [],
  edits: { say: (_, { token, client }) => ({ type: 'add', message: { from: `user${client}`, text: token } }) },
  apply: (messages, { message }) => [...messages, message].slice(-length),
});

const seats = {
  initial: [],
  edits: {
    book: (_, { args, token }) => ({ type: 'add', booking: { seat: args, guest: token } }),
    cancel: (_, { target }) => ({ type: 'remove', target }),
  },
  apply: (bookings, op) =>
    op.type === 'add' ? [...bookings, op.booking] : bookings.filter(({ guest }) => guest !== op.target),
  refuses: (bookings, op) => op.type === 'add' && bookings.some(({ seat }) => seat === op.booking.seat),
};

const setField =
  (key) =>
  (_, { token }) => ({ type: 'set', key, value: token });

const fields = {
  initial: { title: '', owner: '', notes: '' },
  edits: { setTitle: setField('title'), setOwner: setField('owner'), setNotes: setField('notes') },
  apply: (form, { key, value }) => ({ ...form, [key]: value }),
};

const cells = {
  initial: {},
  edits: { setCell: (_, { args, token }) => ({ type: 'set', key: args, value: token }) },
  apply: fields.apply,
};

const grid = {
  ...cells,
  view: (sheet) => ['1', '2'].map((row) => ['A', 'B'].map((column) => sheet[column + row] ?? '')),
};

const isTarget = (target) => (record) => record.id === target || record.tempId === target;

/** An edit of one record. A page that shows no ids names it by its title. */
const onRecord = (makeOp) => (all, step) => {
  const record = all.find((each) => isTarget(step.target)(each) || each.title === step.target);
  return record && { target: record.id, ...makeOp(record, step) };
};

const newRecord = (id, title) => ({ type: 'add', record: { id, title, owner: '', done: false } });

const records = {
  initial: [],
  edits: {
    add: (_, { token }) => newRecord(crypto.randomUUID(), token),
    rename: onRecord((_, { token }) => ({ type: 'update', changes: { title: token } })),
    setOwner: onRecord((_, { token }) => ({ type: 'update', changes: { owner: token } })),
    toggle: onRecord(({ done }) => ({ type: 'update', changes: { done: !done } })),
    remove: onRecord(() => ({ type: 'remove' })),
  },
  apply(all, op) {
    if (op.type === 'add') return all.some(isTarget(op.record.id)) ? all : [...all, op.record];
    if (op.type === 'remove') return all.filter((record) => !isTarget(op.target)(record));
    return all.map((record) => (isTarget(op.target)(record) ? { ...record, ...op.changes } : record));
  },
  lacks: (all, op) => op.type === 'update' && !all.some(isTarget(op.target)),
  find: (all, target) => all.find(isTarget(target)),
  indexOf: (all, target) => all.findIndex(isTarget(target)),
  targetAt: (all, index) => all[index]?.id,
};

const without = (hidden) => (record) => Object.fromEntries(Object.entries(record).filter(([key]) => key !== hidden));
const tempId = () => `tmp-${crypto.randomUUID().slice(0, 8)}`;

/** The server gives each new record its id, and still knows it by the one that its author made up. */
const withServerIds = (idAt) => ({
  commit: (op, version) =>
    op.type === 'add' ? { ...op, record: { ...op.record, id: idAt(version), tempId: op.record.id } } : op,
  view: (all) => all.map(without('tempId')),
});

const serverIds = {
  ...records,
  ...withServerIds((version) => `task-${version}`),
  edits: { ...records.edits, add: (_, { token }) => newRecord(tempId(), token) },
};

const rows = {
  ...records,
  ...withServerIds((version) => version),
  edits: {
    addRow: () => ({ type: 'add', record: { id: tempId(), quantity: 1 } }),
    setQuantity: onRecord((_, { args }) => ({ type: 'update', changes: { quantity: args } })),
    remove: records.edits.remove,
  },
  idChosenFor: (all, op) => records.find(all, op.record.id)?.id,
};

const undoable = {
  ...records,
  inverse(all, op) {
    if (op.type === 'add') return { type: 'remove', target: op.record.id };
    const record = records.find(all, op.target);
    if (op.type === 'remove') return { type: 'add', record };
    const changes = Object.fromEntries(Object.keys(op.changes).map((key) => [key, record[key]]));
    return { type: 'update', target: op.target, changes };
  },
};

export const flatThread = (thread) => thread.flatMap((comment) => [comment, ...flatThread(comment.replies)]);
const newComment = (text) => ({ id: crypto.randomUUID(), text, replies: [] });

function changeComment(thread, target, change) {
  return thread.flatMap((comment) =>
    comment.id === target ? change(comment) : { ...comment, replies: changeComment(comment.replies, target, change) },
  );
}

const comments = {
  initial: [],
  edits: {
    comment: (_, { token }) => ({ type: 'add', comment: newComment(token) }),
    reply: (_, { target, token }) => ({ type: 'reply', target, comment: newComment(token) }),
    edit: (_, { target, token }) => ({ type: 'update', target, changes: { text: token } }),
    remove: (_, { target }) => ({ type: 'remove', target }),
  },
  apply(thread, op) {
    if (op.type === 'add') return [...thread, op.comment];
    return changeComment(thread, op.target, (comment) => {
      if (op.type === 'reply') return { ...comment, replies: [...comment.replies, op.comment] };
      return op.type === 'update' ? { ...comment, ...op.changes } : [];
    });
  },
  lacks: (thread, op) => ['reply', 'update'].includes(op.type) && !comments.find(thread, op.target),
  find: (thread, target) => flatThread(thread).find(({ id }) => id === target),
};

const board = {
  ...records,
  edits: {
    add: (_, { token }) => ({ type: 'add', record: { id: crypto.randomUUID(), title: token, column: COLUMNS[0] } }),
    rename: records.edits.rename,
    move: onRecord((_, { args }) => ({ type: 'update', changes: { column: args } })),
    moveToTop: onRecord(() => ({ type: 'raise' })),
    remove: records.edits.remove,
  },
  apply(cards, op) {
    if (op.type !== 'raise') return records.apply(cards, op);
    return [...cards.filter(isTarget(op.target)), ...cards.filter((card) => !isTarget(op.target)(card))];
  },
  view(cards) {
    const cardsIn = (name) => cards.filter(({ column }) => column === name).map(({ id, title }) => ({ id, title }));
    return Object.fromEntries(COLUMNS.map((name) => [name, cardsIn(name)]));
  },
};

const text = {
  initial: [],
  edits: {
    type: (words, { args, token }) => ({ type: 'add', text: token, before: words[args % (words.length + 1)] }),
    deleteWord: removeText,
  },
  apply(words, op) {
    const at = words.indexOf(op.before);
    return at < 0 ? strings.apply(words, op) : words.toSpliced(at, 0, op.text);
  },
  view: (words) => words.join(' '),
};

const counter = {
  initial: 0,
  edits: { increase: (_, { args }) => ({ type: 'increase', by: args }) },
  apply: (count, { by }) => count + by,
};

const DATA = {
  list: strings,
  deletes: strings,
  clearAll: strings,
  quota: { ...strings, refuses: (items, op) => op.type === 'add' && items.length >= QUOTA },
  seats,
  chat20: chat(20),
  chat5: chat(5),
  fields,
  cells,
  grid,
  records,
  hiddenIds: { ...records, view: (all) => all.map(without('id')) },
  recordMap: { ...records, view: (all) => Object.fromEntries(all.map(({ id, ...shown }) => [id, shown])) },
  serverIds,
  rows,
  undoable,
  comments,
  board,
  text,
  counter,
};

/** Edits whose ops pass through `change`. */
function changingOps(data, change) {
  const changed = (edit) => (state, step) => {
    const op = edit(state, step);
    return op && change(op, state);
  };
  return Object.fromEntries(Object.entries(data.edits).map(([name, edit]) => [name, changed(edit)]));
}

/** What each mistake overrides. */
const MISTAKES = {
  savesWholeDocument: (data) => ({
    edits: changingOps(data, (op, state) => ({ type: 'replace', state: data.apply(state, op) })),
    apply: (_, op) => op.state,
  }),
  savesWholeRecord: (data) => ({
    edits: changingOps(data, (op, state) =>
      op.type === 'update' ? { ...op, changes: { ...data.find(state, op.target), ...op.changes } } : op,
    ),
  }),
  deletesByIndex: (data) => byIndex(data, 'remove'),
  updatesByIndex: (data) => byIndex(data, 'update'),
  forgetsTempIds: (data) => ({
    commit(op, version) {
      const committed = data.commit(op, version);
      return op.type === 'add' ? { ...committed, record: { ...committed.record, tempId: undefined } } : committed;
    },
  }),
  checksRuleOnClientOnly: (data) => ({
    edits: changingOps(data, (op, state) => (data.refuses(state, op) ? undefined : op)),
    refuses: undefined,
  }),
};

function byIndex(data, type) {
  return {
    edits: changingOps(data, (op, state) =>
      op.type === type ? { type, changes: op.changes, index: data.indexOf(state, op.target) } : op,
    ),
    apply(state, op) {
      if (op.type !== type) return data.apply(state, op);
      return op.index < state.length ? data.apply(state, { ...op, target: data.targetAt(state, op.index) }) : state;
    },
    lacks: undefined,
  };
}

export function dataOf(design) {
  const data = { view: (state) => state, commit: (op) => op, ...DATA[design.data] };
  return { ...data, ...MISTAKES[design.mistake]?.(data) };
}
