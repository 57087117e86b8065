import { copyOf } from './engine/copy.js';
import type { Sent } from './engine/network.js';

/**
 * Keeps the last message of each sender and type that went to a node while a chased value held there. When the node
 * makes that change again, as in a second term as leader, they are old answers that look like new ones.
 */
export class Echoes {
  /** For each node, the chased change that it made last, until that field changes to something else. */
  private readonly held: (string | undefined)[] = [];
  private readonly kept: Map<string, Sent>[] = [];

  constructor(private readonly targets: readonly string[]) {}

  keep(sent: Sent): void {
    const { host, from, payload } = sent.delivery;
    if (this.held[host.id] === undefined) return;
    // The receiver may change the message that it gets.
    const delivery = { ...sent.delivery, payload: copyOf(payload, 'message') };
    (this.kept[host.id] ??= new Map()).set(`${from} ${payload.type}`, { ...sent, delivery });
  }

  /** The messages to deliver again, now that the node has made these changes. */
  after(node: number, changes: readonly string[]): Sent[] {
    const chased = changes.find((change) => this.targets.includes(change));
    if (chased === undefined) {
      const held = this.held[node];
      if (held !== undefined && changes.some((change) => fieldOf(change) === fieldOf(held)))
        this.held[node] = undefined;
      return [];
    }
    this.held[node] = chased;
    const due = [...(this.kept[node]?.values() ?? [])];
    this.kept[node]?.clear();
    return due;
  }
}

function fieldOf(change: string): string {
  return change.split('=', 1)[0]!;
}
