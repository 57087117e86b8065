/** What the server has confirmed. The outbox lays the client's own edits over it. */
export class Store {
  version = -1;
  /** Is told the ids of the ops that an update holds. */
  onUpdate = () => {};

  constructor(design, data) {
    this.mistake = design.mistake;
    this.data = data;
    this.state = data.initial;
    this.loaded = new Promise((resolve) => (this.markLoaded = resolve));
  }

  /** The version after which it needs changes. Before the first load that is -1, which gets a snapshot. */
  cursor() {
    return this.mistake === 'cursorRepeats' && this.version > 0 ? this.version - 1 : this.version;
  }

  receive({ version, state, applied, ops }) {
    if (ops) ops.forEach((op) => this.append(op));
    else if (version >= this.version || this.mistake === 'takesStaleResponses') Object.assign(this, { version, state });
    else return;
    this.onUpdate(applied ?? ops.map(({ id }) => id));
    this.markLoaded();
  }

  append(op) {
    if (op.version <= this.cursor()) return;
    this.state = this.data.apply(this.state, op);
    this.version = op.version;
  }
}
