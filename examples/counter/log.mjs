/** A counter on the server: the list of its changes. Revision n is the nth of them. */
export class Log {
  #changes = [];
  #applied = new Set();
  #listeners = new Set();

  since(revision) {
    return this.#changes.slice(revision);
  }

  apply(operations) {
    for (const { id, amount } of operations) {
      // A client that got no answer sends its operation again.
      if (this.#applied.has(id)) continue;
      this.#applied.add(id);
      const { value, revision } = this.#changes.at(-1) ?? { value: 0, revision: 0 };
      const change = { id, value: value + amount, revision: revision + 1 };
      this.#changes.push(change);
      for (const listener of this.#listeners) listener([change]);
    }
  }

  /** Tells `listener` of every change after `revision`, past and future. Returns a function that stops it. */
  follow(revision, listener) {
    const missed = this.since(revision);
    if (missed.length > 0) listener(missed);
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}
