export interface Queued {
  time: number;
  sequence: number;
}

/** A binary heap, ordered by time and then by sequence. */
export class EventQueue<Event extends Queued> {
  private readonly heap: Event[] = [];

  peek(): Event | undefined {
    return this.heap.length > 0 ? this.heap[0] : undefined;
  }

  push(event: Event): void {
    const { heap } = this;
    let place = heap.length;
    while (place > 0) {
      const parent = (place - 1) >> 1;
      if (!isBefore(event, heap[parent]!)) break;
      heap[place] = heap[parent]!;
      place = parent;
    }
    heap[place] = event;
  }

  removeFirst(): void {
    const { heap } = this;
    const last = heap.pop()!;
    const size = heap.length;
    if (size === 0) return;
    let place = 0;
    for (let child = 1; child < size; child = 2 * place + 1) {
      if (child + 1 < size && isBefore(heap[child + 1]!, heap[child]!)) child++;
      if (!isBefore(heap[child]!, last)) break;
      heap[place] = heap[child]!;
      place = child;
    }
    heap[place] = last;
  }
}

function isBefore(a: Queued, b: Queued): boolean {
  return a.time < b.time || (a.time === b.time && a.sequence < b.sequence);
}
