import { aBoolean, aNumber, aString, anInteger, anything, fields, oneOf } from '../format/options.js';
import type { Direction, MessageFault } from '../wire/link.js';
import { type Client, LIMITS_MS } from './client.js';
import type { Replica } from './group-types.js';
import type { ScriptedGroup } from './group.js';
import { DEFAULT_LATENCY_MS, FAULT_NAMES, type Spec, aLatencyMs } from './options.js';
import type { ClientFault, Fault } from './plan.js';

const DIRECTIONS: Direction[] = ['up', 'down'];

function checked(direction: Direction): Direction {
  oneOf(DIRECTIONS)(direction, 'The direction');
  return direction;
}

function readsOf(options: { reads?: boolean } | undefined, method: string): boolean | undefined {
  fields({ reads: aBoolean })(options ?? {}, method);
  return options?.reads;
}

/** A client as a scripted test sees it. */
export function replicaOf(group: ScriptedGroup, client: Client, spec: Spec): Replica<unknown> {
  const inject = (...faults: ClientFault[]): Promise<void> =>
    group.inject(...faults.map((fault) => ({ ...fault, client: client.index })));
  const heal = (kind: Fault['kind'], words: string): Promise<void> =>
    group.heal(client, words, (fault) => fault.kind === kind);
  const messageFault =
    (kind: MessageFault) =>
    async (direction: Direction = 'down') =>
      inject({ kind, direction: checked(direction) });
  const directionsOf = (direction?: Direction): Direction[] =>
    direction === undefined ? DIRECTIONS : [checked(direction)];

  return {
    get page() {
      return client.page;
    },
    read: () => client.call('`read`', LIMITS_MS.callback, (page) => spec.read(page, client.who)),
    async act(action, step) {
      fields({ args: anything, token: aString })(step ?? {}, 'act');
      return group.act(client, action, step);
    },
    async hold(direction, options = {}) {
      fields({ letsOpen: aBoolean })(options, 'hold');
      await inject(...directionsOf(direction).map((each) => ({ kind: 'hold', direction: each, ...options }) as const));
    },
    async release(direction, how) {
      const directions = directionsOf(direction);
      if (how !== undefined) oneOf(['each', 'newestFirst'])(how, 'The way to release');
      await group.heal(
        client,
        'what was held is released',
        (fault) => fault.kind === 'hold' && directions.includes(fault.direction),
        how,
      );
    },
    cut: () => inject({ kind: 'cut' }),
    offline: () => inject({ kind: 'offline' }),
    online: () => heal('offline', 'is back online'),
    reload: () => inject({ kind: 'reload' }),
    crash: () => inject({ kind: 'crash' }),
    relaunch: () => heal('crash', 'opens again'),
    loseResponse: async (options) => inject({ kind: 'loseResponse', reads: readsOf(options, 'loseResponse') }),
    resend: () => inject({ kind: 'resend' }),
    async httpError(status = 503, options) {
      anInteger(400, 599)(status, 'The status');
      await inject({ kind: 'httpError', status, reads: readsOf(options, 'httpError') });
    },
    drop: messageFault('drop'),
    duplicate: messageFault('duplicate'),
    reorder: messageFault('reorder'),
    async latency(maxMs = DEFAULT_LATENCY_MS) {
      aLatencyMs(maxMs, 'maxMs');
      await inject({ kind: 'latency', maxMs, seed: client.index });
    },
    halfOpen: () => inject({ kind: 'halfOpen' }),
    async clockSkew(byMs) {
      aNumber(-1e12, 1e12)(byMs, 'byMs');
      await inject({ kind: 'clockSkew', byMs });
    },
    freeze: () => inject({ kind: 'freeze' }),
    thaw: () => heal('freeze', 'thaws'),
    hide: () => inject({ kind: 'hide' }),
    show: () => heal('hide', 'its tab is shown'),
    newTab: () => inject({ kind: 'newTab' }),
    closeTab: () => heal('newTab', 'closes its second tab'),
    async heal(kind) {
      if (kind !== undefined) oneOf(FAULT_NAMES)(kind, 'The fault');
      await (kind ? heal(kind, `${kind} heals`) : group.heal(client, 'all its faults heal', () => true));
    },
  };
}
