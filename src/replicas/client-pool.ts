import { Client } from './client.js';
import type { Host } from './host.js';
import type { AppSpec } from './options.js';

/** Makes blank clients ahead of their run, while the one before it is mostly waiting. Each is used once. */
export class ClientPool {
  private readonly ready = new Map<number, Promise<Client>>();
  private isClosed = false;

  constructor(
    readonly host: Host,
    private readonly app: AppSpec,
  ) {}

  take(index: number): Promise<Client> {
    const client = this.ready.get(index) ?? Client.start(this.host, this.app, index);
    this.ready.delete(index);
    return client;
  }

  stock(indices: readonly number[]): void {
    // `setup` may write the storage state that its run's contexts are made from.
    if (this.isClosed || this.app.setup) return;
    for (const index of indices.filter((each) => !this.ready.has(each))) {
      const client = Client.start(this.host, this.app, index);
      // Whoever takes it gets its error.
      client.catch(() => {});
      this.ready.set(index, client);
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.allSettled([...this.ready.values()].map(async (client) => (await client).close()));
  }
}
