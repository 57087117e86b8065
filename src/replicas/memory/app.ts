import type { Server } from 'node:http';

/** An app that runs in this process. */
export interface MemoryApp {
  /** For each run, and again after a restart, which only `storage` survives. The server must not listen. */
  serve(context: { storage: Map<unknown, unknown> }): Server | Promise<Server>;
  /** Its result stands where a `page` does. */
  open(who: { origin: string; runId: string; client: number; joiner: boolean }): unknown;
  /** The one server also answers for every other origin. Without this, a request to one is an escape. */
  hasThirdParties?: boolean;
}
