import { Retry, sleep } from './retry.js';

/**
 * A client's edits, from when they are made until the store has them. An entry goes through the stages
 * `debounced`, `queued`, `sent` and `saved`.
 */
export class Outbox {
  entries = [];
  #count = 0;
  #isBusy = false;
  #debounce;

  constructor(design, { runId, client }, store, transport) {
    Object.assign(this, { design, store, transport, mistake: design.mistake });
    this.retry = new Retry(design);
    this.session = this.mistake === 'reusesOpIds' ? `user${client}` : crypto.randomUUID().slice(0, 8);
    if (design.writes !== 'stored') return;
    this.key = `outbox:${runId}`;
    this.entries = JSON.parse(localStorage.getItem(this.key) ?? '[]').map((op) => ({ op, stage: 'queued' }));
    if (this.mistake === 'storesOnUnload') addEventListener('pagehide', () => this.#store());
  }

  /** The store's state with these edits on top. */
  overlaid() {
    return this.entries.reduce((state, { op }) => this.store.data.apply(state, op), this.store.state);
  }

  isSaved() {
    return this.design.pessimistic ? this.entries.length === 0 : this.entries.every(({ stage }) => stage === 'saved');
  }

  /** Resolves once the edit has left the outbox, for better or worse. */
  add(edit) {
    const op = { ...edit, id: `${this.session}.${++this.#count}` };
    if (this.mistake === 'dropsWritesOnOldVersions') op.base = this.store.version;
    const entry = { op, stage: this.design.debounceMs ? 'debounced' : 'queued' };
    const left = new Promise((resolve) => (entry.onLeft = resolve));
    if (op.key) this.remove((older) => older.stage === 'debounced' && older.op.key === op.key);
    this.entries.push(entry);
    this.#changed();
    if (this.design.debounceMs) {
      clearTimeout(this.#debounce);
      this.#debounce = setTimeout(() => this.#endDebounce(), this.design.debounceMs);
    } else this.flush();
    return left;
  }

  remove(isDone) {
    const done = this.entries.filter(isDone);
    if (done.length === 0) return;
    this.entries = this.entries.filter((entry) => !done.includes(entry));
    this.#changed();
    for (const { onLeft } of done) onLeft?.();
  }

  /** Drops the edits that the store has by now. */
  retire(appliedIds = []) {
    this.remove(({ op, version }) => version <= this.store.version || appliedIds.includes(op.id));
  }

  flush() {
    const { transport, sends, writes } = this.design;
    const queued = this.#at('queued');
    if (transport === 'socket') {
      if (this.mistake === 'resendsNewestFirst') queued.reverse();
      if (writes === 'rollback' || this.transport.isOpen()) for (const entry of queued) void this.#send([entry]);
    } else if (sends === 'parallel' || this.mistake === 'retriesOutOfOrder') {
      for (const entry of queued) void this.#send([entry]).then(() => this.flush());
    } else if (!this.#isBusy && queued.length > 0) {
      this.#isBusy = true;
      void this.#send(sends === 'batch' ? queued : queued.slice(0, 1)).then((isAnswered) => {
        if (!isAnswered && this.mistake === 'staysBusyAfterError') return;
        this.#isBusy = false;
        this.flush();
      });
    }
  }

  #at(stage) {
    return this.entries.filter((entry) => entry.stage === stage);
  }

  #endDebounce() {
    const debounced = this.#at('debounced');
    for (const entry of debounced) entry.stage = 'queued';
    if (this.mistake === 'debouncesAllFieldsAsOne') {
      const { id } = debounced.pop().op;
      for (const entry of debounced) Object.assign(entry, { stage: 'sent', op: { ...entry.op, id } });
    }
    this.flush();
  }

  async #send(entries) {
    const before = this.store.state;
    for (const entry of entries) entry.stage = 'sent';
    let reply;
    try {
      reply = await this.transport.write(entries.map(({ op }) => op));
    } catch (error) {
      await this.#failed(entries, error);
      if (this.mistake === 'rollsBackToOldState') this.store.state = before;
      return false;
    }
    this.retry.succeeded();
    entries.forEach((entry, index) => this.#answered(entry, reply.acks[index]));
    if (reply.update) this.store.receive(reply.update);
    this.retire();
    this.#changed();
    return true;
  }

  #answered(entry, { version, refusal }) {
    if (refusal) return this.#takeBack([entry], refusal);
    Object.assign(entry, { stage: 'saved', version });
    if (this.mistake === 'cursorSkips') this.store.append({ ...entry.op, version });
    if (this.mistake === 'dropsEditOnAck') this.remove((each) => each === entry);
  }

  async #failed(entries, error) {
    const { writes, transport, toastMs } = this.design;
    if (this.mistake === 'neverResends' || this.mistake === 'neverRollsBack') return;
    if (
      this.mistake === 'givesUpWhileOnline' &&
      navigator.onLine &&
      (entries[0].tries = (entries[0].tries ?? 0) + 1) > 3
    )
      return;
    if (this.mistake === 'saysSavedAfterError') {
      for (const entry of entries) Object.assign(entry, { stage: 'saved', version: this.store.version + 1 });
    } else if (writes === 'rollback') {
      if (toastMs) await sleep(toastMs);
      this.#takeBack(entries, error.message);
    } else if (writes === 'refetch') {
      void this.transport.pullUntilDone().then(() => this.#takeBack(entries, error.message));
    } else {
      // A socket's edits go again when it opens.
      if (transport !== 'socket') await this.retry.pause();
      for (const entry of entries) entry.stage = 'queued';
    }
  }

  #takeBack(entries, reason) {
    console.error(`Could not save: ${reason}`);
    this.remove((entry) => entries.includes(entry));
  }

  #changed() {
    if (this.key && this.mistake !== 'storesOnUnload') this.#store();
  }

  #store() {
    const unsaved = this.entries.filter(({ stage }) => stage !== 'saved');
    if (unsaved.length === 0 && this.mistake === 'neverEmptiesStoredOutbox') return;
    localStorage.setItem(this.key, JSON.stringify(unsaved.map(({ op }) => op)));
  }
}
