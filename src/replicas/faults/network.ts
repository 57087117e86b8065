// Faults of a client's link as a whole.
import { aBoolean, aNumber, aString, anInteger, oneOf } from '../../base/options.js';
import { seconds } from '../../base/words.js';
import { Dice } from '../../search/dice.js';
import type { Hold } from '../../wire/link.js';
import type { Direction } from '../../wire/observer.js';
import { type FaultDefinition, defineFault } from './definition.js';

/** How a hold ends: all at once by default, or message by message, or so with the newest connection first. */
export type Release = 'each' | 'newestFirst';

export const DIRECTIONS = ['up', 'down'] as const;
export const RELEASES = ['each', 'newestFirst'] as const;

const DEFAULT_LATENCY_MS = 100;
const aLatencyMs = aNumber(1, 60_000);
// Each waits for quiet links, so the rest of a longer backlog goes at once.
const MAX_SINGLE_RELEASES = 40;

export const aDurationMs = aNumber(0, 600_000);
const SCRIPTED_DURATION_MS = 3000;

/** What the faults that last for seconds have in common. */
const LASTING = {
  byDefault: true,
  tuning: { maxMs: 10_000 },
  rules: { maxMs: aDurationMs },
  draw: (dice, { maxMs }) => ({ forMs: Math.ceil(maxMs * dice.pick([0.2, 0.5, 1])) }),
  script: { parameter: { field: 'forMs', name: 'forMs', rule: aDurationMs, defaults: [SCRIPTED_DURATION_MS] } },
} satisfies Partial<FaultDefinition<{ forMs: number }, { maxMs: number }>>;

type HoldFields = { direction: Direction; release?: Release } & Omit<Hold, 'onlyOpenings'>;

function heldInWords({ direction, letsOpen, endpoint, passing }: HoldFields): string {
  const verb = direction === 'up' ? 'sends' : 'receives';
  if (!endpoint) return `${letsOpen ? 'it can connect, but ' : ''}what it ${verb}`;
  if (!letsOpen) return `${direction === 'up' ? '' : 'the answer to '}its ${endpoint}`;
  return `what it ${verb} on ${endpoint}${passing ? `, after the first ${passing} of each connection,` : ''}`;
}

export const NETWORK_FAULTS = {
  hold: defineFault<HoldFields>({
    byDefault: true,
    traits: ['keepsApart'],
    draw: (dice) => ({ direction: dice.pick(DIRECTIONS), ...(dice.chance(0.5) && { release: dice.pick(RELEASES) }) }),
    start(fault, scene) {
      const { link } = scene.client;
      const { letsOpen, endpoint, passing } = fault;
      const releaseAll = link.hold(fault.direction, { letsOpen, endpoint, passing });
      return async () => {
        const { direction, release } = fault;
        const singles = release ? Math.min(MAX_SINGLE_RELEASES, link.waitingCount(direction)) : 0;
        for (let left = singles; left > 0 && link.releaseOne(direction, release === 'newestFirst'); left--)
          await scene.quiet();
        releaseAll();
      };
    },
    describe: (fault) => `${heldInWords(fault)} is held back`,
    script: {
      parameter: { field: 'direction', name: 'The direction', rule: oneOf(DIRECTIONS), defaults: DIRECTIONS },
      options: { letsOpen: aBoolean, release: oneOf(RELEASES), endpoint: aString, passing: anInteger(0) },
    },
  }),

  cut: defineFault({
    byDefault: true,
    traits: ['instant', 'endsConnections', 'needsReconnect'],
    start(_, { client }) {
      client.link.cut();
      return undefined;
    },
    describe: () => 'its connections are cut',
  }),

  offline: defineFault({
    byDefault: true,
    traits: ['firesAtOnce', 'endsConnections', 'needsReconnect', 'startsDrained', 'keepsApart', 'keepsAway'],
    async start(_, { client }) {
      client.link.goOffline();
      await client.setConditions({ isOffline: true });
      return () => {
        client.link.goOnline();
        return client.setConditions({ isOffline: client.link.disconnections.includes('offline') });
      };
    },
    describe: () => 'goes offline',
    script: { healer: { method: 'online', words: 'is back online' } },
  }),

  outage: defineFault<{ forMs: number }, { maxMs: number }>({
    ...LASTING,
    traits: ['endsConnections', 'needsReconnect', 'startsDrained'],
    start(_, { client: { link } }) {
      link.goOffline('outage');
      return () => link.goOnline('outage');
    },
    describe: ({ forMs }) => `has an outage of at least ${seconds(forMs)}, in which it takes itself to be online`,
  }),

  /** It ends the client's connections itself, as a change of network does. Else there might never be a new one. */
  slowConnect: defineFault<{ forMs: number }, { maxMs: number }>({
    ...LASTING,
    traits: ['endsConnections', 'needsReconnect', 'startsDrained'],
    needs: 'stream',
    start(_, { client: { link } }) {
      link.cut();
      return link.hold('up', { onlyOpenings: true });
    },
    describe: ({ forMs }) =>
      `loses its connections, and new ones hang${forMs > 0 ? ` for at least ${seconds(forMs)}` : ''}`,
  }),

  latency: defineFault<{ maxMs: number; seed?: number }, { maxMs: number }>({
    byDefault: false,
    tuning: { maxMs: DEFAULT_LATENCY_MS },
    rules: { maxMs: aLatencyMs },
    traits: ['keepsApart'],
    draw: (dice, { maxMs }) => ({ maxMs, seed: dice.seed() }),
    async start({ maxMs, seed }, { client }) {
      const dice = await Dice.from(seed ?? client.index);
      return client.link.delay(() => dice.int(Math.ceil(maxMs / 4), Math.ceil(maxMs)));
    },
    describe: ({ maxMs }) => `its messages take up to ${maxMs} ms`,
    script: {
      parameter: { field: 'maxMs', name: 'maxMs', rule: aLatencyMs, defaults: [DEFAULT_LATENCY_MS] },
      options: { seed: anInteger(0) },
    },
  }),

  halfOpen: defineFault({
    byDefault: false,
    traits: ['keepsApart', 'keepsAway'],
    needs: 'stream',
    start(_, { client }) {
      const kill = client.link.silence();
      return () => {
        kill();
        client.needsReconnect = true;
      };
    },
    describe: () => 'its connections go silent',
  }),
};
