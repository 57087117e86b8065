import { dataOf } from './data.js';
import { Outbox } from './outbox.js';
import { Store } from './store.js';
import { connect } from './transports.js';

/** A client of a server that puts all edits in order. */
export async function startOrdered(design, where, status) {
  const data = dataOf(design);
  const store = new Store(design, data);
  const undoStack = [];
  let shownAtReconnect;

  const transport = connect(design, where, store, {
    opened(isAgain) {
      if (isAgain) shownAtReconnect = shown();
      if (!isAgain || design.mistake !== 'resyncWipesEdits') outbox.flush();
      status.opened(isAgain);
    },
    lost: status.lost,
  });
  const outbox = new Outbox(design, where, store, transport);
  const shown = () => (design.pessimistic ? store.state : outbox.overlaid());

  store.onUpdate = (appliedIds) => {
    outbox.retire(appliedIds);
    if (shownAtReconnect) resynced(shownAtReconnect);
    shownAtReconnect = undefined;
  };

  function resynced(before) {
    if (design.mistake === 'resyncWipesEdits') outbox.remove(({ stage }) => stage === 'queued');
    if (design.mistake === 'uploadsWhatServerLacks')
      for (const text of before.filter((item) => !shown().includes(item))) void outbox.add({ type: 'add', text });
  }

  async function act(action, step) {
    const op = action === 'undo' ? undoStack.pop() : data.edits[action](shown(), step);
    if (!op) return undefined;
    if (data.inverse && action !== 'undo') undoStack.push(data.inverse(shown(), op));
    const left = outbox.add(op);
    if (!data.idChosenFor || op.type !== 'add') return undefined;
    await left;
    const token = data.idChosenFor(store.state, op);
    if (token === undefined) throw new Error('The new row did not appear.');
    return { token };
  }

  outbox.flush();
  await store.loaded;
  return {
    act,
    read: () => data.view(shown()),
    isSaved: () => outbox.isSaved(),
    isOpen: transport.isOpen,
    refresh: () => transport.pull().catch((error) => console.error(`Could not refresh: ${error.message}`)),
  };
}
