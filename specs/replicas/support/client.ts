// The page of a small sync app. A test plants a mistake, or a habit, by overriding a method.
import type { Data, Op } from './data.js';
import type { Snapshot } from './server.js';

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** It shows an op at once, keeps it in an outbox until the server has it, and reconnects by itself. */
export class Client {
  snapshot: Snapshot;
  outbox: Op[] = [];
  socket?: WebSocket;
  connections = 0;

  constructor(readonly data: Data) {
    this.snapshot = { state: data.initial, seen: [] };
  }

  get isConnected() {
    return this.socket?.readyState === WebSocket.OPEN;
  }

  open(): unknown {
    return this.connect();
  }

  read(): any {
    return this.outbox.reduce((state, op) => this.data.actions[op.action]!.apply!(state, op), this.snapshot.state);
  }

  isSaved() {
    return this.outbox.length === 0;
  }

  do(what: Omit<Op, 'id'>) {
    const op = { id: crypto.randomUUID().slice(0, 8), ...what };
    this.outbox.push(op);
    this.send(op);
  }

  send(op: Op) {
    if (this.isConnected) this.socket!.send(JSON.stringify(op));
  }

  resend() {
    for (const op of this.outbox) this.send({ ...op, isResent: true });
  }

  takeBack({ id }: Op) {
    this.outbox = this.outbox.filter((op) => op.id !== id);
  }

  connect() {
    this.socket = new WebSocket(this.connections > 0 ? '/sync?again' : '/sync');
    this.socket.onopen = () => (this.connections++, this.onOpen());
    this.socket.onmessage = ({ data }) => this.onSnapshot(JSON.parse(data));
    this.socket.onclose = () => this.onClose();
  }

  onOpen() {
    this.resend();
  }

  onSnapshot(snapshot: Snapshot) {
    if (snapshot.seen.length >= this.snapshot.seen.length) this.snapshot = snapshot;
    this.outbox = this.outbox.filter(({ id }) => !snapshot.seen.includes(id));
  }

  onClose() {
    setTimeout(() => this.connect(), 2000);
  }
}

/** What it could not send goes when the server's state arrives. */
export class WipedByResync extends Client {
  override resend() {}

  override onSnapshot(snapshot: Snapshot) {
    super.onSnapshot(snapshot);
    if (this.connections > 1) this.outbox = [];
  }
}

/** It writes by HTTP, and tries until that works. */
export class Posting extends Client {
  override send(op: Op) {
    void this.post(op).catch((error: unknown) => this.onFailure(op, error));
  }

  override resend() {}

  async post(op: Op, path = '/ops') {
    const { ok, status } = await fetch(path, { method: 'POST', body: JSON.stringify(op) });
    if (!ok) throw new Error(`The server said ${status}`);
  }

  onFailure(op: Op, _error: unknown) {
    setTimeout(() => this.send({ ...op, isResent: true }), 2000);
  }
}

export class RollsBack extends Posting {
  override onFailure(op: Op, _error: unknown) {
    this.takeBack(op);
  }
}

/** It has no socket, and fetches when it opens. */
export class Fetching extends Posting {
  override open(): unknown {
    return this.refresh();
  }

  query() {
    return fetch('/doc');
  }

  async refresh() {
    await this.query()
      .then(async (response) => this.onSnapshot(await response.json()))
      .catch(() => {});
  }
}

export const pollingEvery = (ms: number, Base: typeof Fetching = Fetching) =>
  class extends Base {
    override open() {
      setInterval(() => void this.refresh(), ms);
      return super.open();
    }
  };
