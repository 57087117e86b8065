// Faults that wait for one request or one message.
import { aBoolean, anInteger, oneOf } from '../../base/options.js';
import type { MessageFault } from '../../wire/link.js';
import type { Direction } from '../../wire/observer.js';
import { type FaultDefinition, defineFault } from './definition.js';
import { DIRECTIONS, aDurationMs } from './network.js';

/** With `reads`, it takes the next request of any kind, and not only the next write. `forMs` is how long it waits for one. */
type OfRequest = {
  reads?: boolean;
  forMs?: number;
};

const nextRequest = ({ reads }: OfRequest): string => `its next ${reads ? 'request' : 'write'}`;

function ofMessage(kind: MessageFault, words: string): FaultDefinition<{ direction: Direction }, Record<never, never>> {
  return defineFault<{ direction: Direction }>({
    byDefault: false,
    traits: ['trap'],
    needs: 'stream',
    draw: (dice) => ({ direction: dice.pick(DIRECTIONS) }),
    start: ({ direction }, { client }) => client.link.arm({ kind, direction }),
    describe: ({ direction }) => `the next message that it ${direction === 'up' ? 'sends' : 'receives'} ${words}`,
    script: { parameter: { field: 'direction', name: 'The direction', rule: oneOf(DIRECTIONS), defaults: ['down'] } },
  });
}

export const TRAP_FAULTS = {
  loseResponse: defineFault<OfRequest>({
    byDefault: true,
    traits: ['trap'],
    needs: 'request',
    draw: (dice) => (dice.chance(0.25) ? { reads: true } : {}),
    start: ({ reads }, { client }) => client.link.arm({ kind: 'loseResponse', writesOnly: !reads }),
    describe: (fault) => `the response to ${nextRequest(fault)} is lost`,
    script: { options: { reads: aBoolean, forMs: aDurationMs } },
  }),

  resend: defineFault<Omit<OfRequest, 'reads'>>({
    byDefault: true,
    traits: ['trap'],
    needs: 'write',
    start: (_, { client }) => client.link.arm({ kind: 'resend', writesOnly: true }),
    describe: () => 'its next write reaches the server twice',
    script: { options: { forMs: aDurationMs } },
  }),

  httpError: defineFault<OfRequest & { status: number }>({
    byDefault: false,
    traits: ['trap'],
    needs: 'request',
    draw: (dice) => ({ status: dice.pick([502, 503, 429]), ...(dice.chance(0.25) && { reads: true }) }),
    start: ({ status, reads }, { client }) => client.link.arm({ kind: 'httpError', status, writesOnly: !reads }),
    describe: (fault) => `${nextRequest(fault)} gets a ${fault.status}`,
    script: {
      parameter: { field: 'status', name: 'The status', rule: anInteger(400, 599), defaults: [503] },
      options: { reads: aBoolean, forMs: aDurationMs },
    },
  }),

  drop: ofMessage('drop', 'is dropped'),
  duplicate: ofMessage('duplicate', 'arrives twice'),
  reorder: ofMessage('reorder', 'is overtaken'),
};
