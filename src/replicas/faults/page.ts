// Faults of a client's page.
import { aNumber } from '../../base/options.js';
import { seconds } from '../../base/words.js';
import type { Client } from '../run/client.js';
import { defineFault } from './definition.js';

const MAX_SKEW_MS = 1e12;

function needsPage(client: Client): string | undefined {
  if (client.isResponsive) return undefined;
  return client.isFrozen ? 'its page is frozen' : 'its page is not open';
}

function needsOnlyPage(client: Client): string | undefined {
  return needsPage(client) ?? (client.hasSecondTab ? 'it has a second tab open' : undefined);
}

export const PAGE_FAULTS = {
  reload: defineFault({
    byDefault: true,
    traits: ['instant', 'firesAtOnce', 'endsConnections', 'endsPage', 'mayEraseEdits'],
    obstacle: needsPage,
    async start(_, { client }) {
      await client.unload();
      client.resume();
      return undefined;
    },
    describe: () => 'reloads',
  }),

  crash: defineFault({
    byDefault: true,
    traits: ['firesAtOnce', 'endsConnections', 'endsPage', 'mayEraseEdits', 'stopsActions', 'keepsAway'],
    obstacle: needsOnlyPage,
    async start(_, { client }) {
      await client.crash();
      return () => (client.isCrashed = false);
    },
    describe: () => 'crashes, and is gone',
    script: { healer: { method: 'relaunch', words: 'opens again' } },
  }),

  clockSkew: defineFault<{ byMs: number }, { maxMs: number }>({
    byDefault: false,
    tuning: { maxMs: 600_000 },
    rules: { maxMs: aNumber(1, MAX_SKEW_MS) },
    traits: ['firesAtOnce'],
    draw: (dice, { maxMs }) => ({ byMs: Math.ceil((maxMs * dice.int(1, 100)) / 100) * dice.pick([-1, 1]) }),
    async start({ byMs }, { client }) {
      await client.setConditions({ skewMs: client.conditions.skewMs + byMs });
      return () => client.setConditions({ skewMs: client.conditions.skewMs - byMs });
    },
    describe: ({ byMs }) => `its clock is ${seconds(Math.abs(byMs))} ${byMs < 0 ? 'behind' : 'ahead'}`,
    script: { parameter: { field: 'byMs', name: 'byMs', rule: aNumber(-MAX_SKEW_MS, MAX_SKEW_MS) } },
  }),

  freeze: defineFault({
    byDefault: false,
    traits: ['firesAtOnce', 'stopsActions', 'keepsAway'],
    obstacle: needsOnlyPage,
    async start(_, { client }) {
      client.isFrozen = true;
      await client.device.freeze();
      return async () => {
        await client.device.thaw();
        client.isFrozen = false;
      };
    },
    describe: () => 'is frozen',
    script: { healer: { method: 'thaw', words: 'thaws' } },
  }),

  hide: defineFault({
    byDefault: false,
    traits: ['firesAtOnce', 'keepsAway'],
    async start(_, { client }) {
      await client.setConditions({ isHidden: ++client.hides > 0 });
      return () => client.setConditions({ isHidden: --client.hides > 0 });
    },
    describe: () => 'its tab is hidden',
    script: { healer: { method: 'show', words: 'its tab is shown' } },
  }),

  newTab: defineFault({
    byDefault: false,
    traits: ['firesAtOnce', 'mayEraseEdits'],
    obstacle: (client) => needsOnlyPage(client) ?? (client.link.isOffline ? 'it is offline' : undefined),
    async start(_, { client }) {
      await client.addTab();
      return () => client.closeSecondTab();
    },
    describe: () => 'works in a second tab',
    script: { healer: { method: 'closeTab', words: 'closes its second tab' } },
  }),
};
