/** One page's copy of a counter: what the server has confirmed, and the operations that it has not yet. */
export class Counter {
  confirmed = { value: 0, revision: 0 };
  // New for each page load, so that no operation id is ever used twice.
  #session = crypto.randomUUID().slice(0, 8);
  #made = 0;

  constructor(user, outbox, onChange) {
    this.user = user;
    this.outbox = outbox;
    this.onChange = onChange;
    this.pending = outbox.load();
  }

  /** An operation shows at once, before the server has it. */
  get shown() {
    return {
      value: this.pending.reduce((sum, { amount }) => sum + amount, this.confirmed.value),
      revision: this.confirmed.revision + this.pending.length,
    };
  }

  add(amount) {
    const operation = { id: `${this.user}-${this.#session}-${++this.#made}`, amount };
    this.outbox.put(operation);
    this.pending.push(operation);
    this.onChange();
  }

  /** Takes entries of the server's log. Each has the id of an operation, and the value and revision after it. */
  receive(changes) {
    for (const change of changes) {
      this.pending = this.pending.filter(({ id }) => id !== change.id);
      this.outbox.remove(change.id);
      // Responses can overtake each other.
      if (change.revision > this.confirmed.revision) this.confirmed = change;
    }
    this.onChange();
  }
}
