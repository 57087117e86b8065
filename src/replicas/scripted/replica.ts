import type { Page } from '@playwright/test';
import { type Rule, aString, anInteger, anything, fields, oneOf } from '../../base/options.js';
import type { Direction } from '../../wire/observer.js';
import { FAULT_NAMES, type Fault, type FaultName, definitionOf, hasTrait } from '../faults/index.js';
import { DIRECTIONS, RELEASES, type Release, aDurationMs } from '../faults/network.js';
import type { Pace } from '../plan/plan.js';
import type { ActStep, Replica } from './types.js';

/** What a scripted client asks of its group. */
export interface Moves {
  page(): Page;
  read(): Promise<unknown>;
  open(): Promise<void>;
  act(action: string, step: ActStep, isLeftUnfinished: boolean): Promise<string>;
  finish(): Promise<void>;
  inject(faults: Fault[], pace?: Pace): Promise<void>;
  heal(words: string, fits: (fault: Fault) => boolean, release?: Release): Promise<void>;
}

const aPace: Rule = (value, name) => (typeof value === 'number' ? aDurationMs : oneOf(['now', 'synced']))(value, name);

/** A client as a scripted test sees it. It has a method for each fault, made from that fault's definition. */
export function replicaOf(client: number, moves: Moves): Replica<unknown> {
  const healKind = (kind: FaultName, words: string): Promise<void> => moves.heal(words, (fault) => fault.kind === kind);
  const methods = FAULT_NAMES.filter((kind) => !hasTrait(kind, 'ofServer')).flatMap((kind) => {
    const { healer } = definitionOf(kind).script ?? {};
    const start = async (...args: unknown[]): Promise<void> => moves.inject(...faultsFrom(kind, client, args));
    return [[kind, start] as const, ...(healer ? [[healer.method, () => healKind(kind, healer.words)] as const] : [])];
  });

  const acting =
    (method: 'act' | 'begin'): Replica<unknown>['act'] =>
    async (action, step = {}) => {
      fields({ args: anything, token: aString, target: anything, targetIndex: anInteger(0), pace: aPace })(
        step,
        method,
      );
      return moves.act(action, step, method === 'begin');
    };

  return {
    ...Object.fromEntries(methods),
    get page() {
      return moves.page();
    },
    read: () => moves.read(),
    open: () => moves.open(),
    act: acting('act'),
    begin: acting('begin'),
    finish: () => moves.finish(),
    async release(direction?: Direction, how?: Release) {
      if (direction !== undefined) oneOf(DIRECTIONS)(direction, 'The direction');
      if (how !== undefined) oneOf(RELEASES)(how, 'The way to release');
      const fits = (fault: Fault): boolean =>
        fault.kind === 'hold' && fault.direction === (direction ?? fault.direction);
      await moves.heal('what was held is released', fits, how);
    },
    async heal(kind, options = {}) {
      if (kind !== undefined) oneOf(FAULT_NAMES)(kind, 'The fault');
      fields({ nth: anInteger(0) })(options, 'heal');
      let met = 0;
      const fits = (fault: Fault): boolean => fault.kind === (kind ?? fault.kind) && (options.nth ?? met) === met++;
      await moves.heal(kind ? `${kind} heals` : 'all its faults heal', fits);
    },
  } as Replica<unknown>;
}

/** The faults that a call of a fault's method asks for, and its pace. */
export function faultsFrom(kind: FaultName, client: number | undefined, args: readonly unknown[]): [Fault[], Pace?] {
  const { parameter, options: rules } = definitionOf(kind).script ?? {};
  const options = args[parameter ? 1 : 0] ?? {};
  fields({ ...(rules as Record<string, Rule>), pace: aPace })(options, kind);
  const { pace, ...given } = options as { pace?: Pace };
  const fault = { kind, client, ...given };
  if (!parameter) return [[fault as Fault], pace];
  const values = args[0] === undefined && parameter.defaults ? parameter.defaults : [args[0]];
  for (const value of values) parameter.rule(value, parameter.name);
  return [values.map((value) => ({ ...fault, [parameter.field]: value }) as Fault), pace];
}
