// The server's documents. What a server holds besides `storage` dies with it.
import { newReplica } from './crdts.js';
import { dataOf } from './data.js';

const WRITE_BEHIND_MS = 5000;

const authorOf = ({ id }) => id.split('.')[0];
const numberOf = ({ id }) => Number(id.split('.')[1]);

/** A document whose ops the server puts in order. Its version is the length of its log. */
export class OrderedDocument {
  listeners = new Set();

  constructor(design, saved, { save, later }) {
    Object.assign(this, { design, save, later, mistake: design.mistake, data: dataOf(design) });
    this.state = saved?.state ?? this.data.initial;
    this.log = saved?.log ?? [];
    this.acks = (this.mistake !== 'forgetsOpIdsOnRestart' && saved?.acks) || {};
  }

  get version() {
    return this.log.length;
  }

  changesSince(since) {
    const { version, state, log } = this;
    if (this.design.log && since >= 0) return { version, ops: log.slice(since) };
    if (since < 0 && this.cachedSnapshot) return this.cachedSnapshot;
    return { version, state, applied: this.design.sends === 'put' ? [] : log.map(({ id }) => id) };
  }

  /** Applies an op, once only if it has an id, and gives its ack. */
  write(op) {
    if (this.acks[op.id] && this.mistake !== 'appliesRetriesAgain') return this.acks[op.id];
    const refusal = this.#refusalOf(op);
    if (!refusal) this.#append(op);
    const ack = refusal ? { id: op.id, refusal } : { id: op.id, version: this.version };
    if (op.id) this.acks = { ...this.acks, [op.id]: ack };
    this.#store(op);
    if (!refusal && (op.type !== 'remove' || this.mistake !== 'announcesNoDeletes'))
      for (const listener of this.listeners) listener();
    return ack;
  }

  #refusalOf(op) {
    const { writes, sends } = this.design;
    if (this.data.refuses?.(this.state, op)) return 'not allowed';
    if (writes !== 'rollback' && writes !== 'refetch') return undefined;
    if (this.data.lacks?.(this.state, op)) return 'not found';
    // Its author gave up on it and went on, so it must not overwrite what came after.
    const isOvertaken = (other) => authorOf(other) === authorOf(op) && numberOf(other) > numberOf(op);
    return op.id && sends !== 'parallel' && this.log.some(isOvertaken) ? 'too late' : undefined;
  }

  #append(sent) {
    const op = { ...this.data.commit(sent, this.version + 1), version: this.version + 1 };
    if (!this.#losesToEarlierWrite(op)) this.state = this.data.apply(this.state, op);
    this.log = [...this.log, op];
    if (this.mistake === 'cacheOutlivesDeletes' && op.type !== 'remove') {
      this.cachedSnapshot = undefined;
      this.cachedSnapshot = this.changesSince(-1);
    }
  }

  #losesToEarlierWrite(op) {
    const rivals = () => this.log.filter((other) => other.key === op.key && authorOf(other) !== authorOf(op));
    if (this.mistake === 'dropsWritesOnOldVersions') return rivals().some(({ version }) => version > op.base);
    if (this.mistake === 'comparesClientCounters') return rivals().some((other) => numberOf(other) > numberOf(op));
    return false;
  }

  #store(op) {
    const save = () => this.save({ state: this.state, log: this.log, acks: this.acks });
    if (this.mistake === 'acksBeforeStoring') this.later(save, WRITE_BEHIND_MS);
    else if (op.type !== 'remove' || this.mistake !== 'storesNoDeletes') save();
  }
}

/** The server's replica of a CRDT. */
export class MergedDocument {
  listeners = new Set();

  constructor(design, saved, { save }) {
    this.save = save;
    this.replica = newReplica(design);
    if (saved) this.replica.merge(saved);
  }

  merge(payload, sender) {
    this.replica.merge(payload);
    this.save(this.replica.encode());
    for (const listener of this.listeners) if (listener !== sender) listener(payload);
  }
}
