import { callUser } from '../../browser/callback.js';
import type { Client } from './client.js';
import { CALLBACK_MS } from './limits.js';
import type { World } from './world.js';

/** A server's clock stays ahead when the run is over, so the clients of later runs start as far ahead. */
const advancedMs = new WeakMap<object, number>();

/** What the server and the clients of one run take the time to be. */
export class Clocks {
  /** How far they are ahead of the real one. */
  aheadMs: number;

  constructor(
    private readonly world: World,
    private readonly server: { advance?: (ms: number) => unknown } = {},
  ) {
    this.aheadMs = (server.advance && advancedMs.get(server.advance)) ?? 0;
  }

  /** As when a laptop wakes: the clocks jump, and each timer that has fallen due runs once. */
  async advance(ms: number, clients: readonly Client[]): Promise<void> {
    const { world, server } = this;
    this.aheadMs += ms;
    if (server.advance) {
      await callUser(
        '`server.advance`',
        CALLBACK_MS.usual,
        () => world.onServer(() => server.advance!(ms)),
        world.clock,
      );
      advancedMs.set(server.advance, this.aheadMs);
    } else world.advanceServer?.(ms);
    await Promise.all(clients.map((client) => client.setConditions({ skewMs: client.conditions.skewMs + ms })));
    await Promise.all(clients.filter(({ isResponsive }) => isResponsive).map(({ device }) => device.advanceTimers(ms)));
  }
}
