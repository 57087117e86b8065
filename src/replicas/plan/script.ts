import { inspect } from 'node:util';
import { tokenAt } from '../../base/tokens.js';
import { decode } from '../../format/codec.js';
import { definitionOf, hasTrait } from '../faults/index.js';
import { type ActionStep, type FaultStep, type Move, type ReplicasPlan, movesOf } from './plan.js';

const ON_ONE_LINE = { depth: null, breakLength: Infinity, compact: true, maxArrayLength: null, maxStringLength: null };

const literal = (value: unknown): string => inspect(withConstructors(value), ON_ONE_LINE);

/** Arguments may hold dates, maps, sets and bytes, for which `inspect` alone writes no code. */
function withConstructors(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(withConstructors);
  const madeFrom = (content: unknown): object => ({
    [inspect.custom]: () => `new ${value.constructor.name}(${literal(content)})`,
  });
  if (value instanceof Date) return madeFrom(value.toJSON() ?? NaN);
  if (value instanceof Map || value instanceof Set || value instanceof Uint8Array) return madeFrom([...value]);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withConstructors(item)]));
}

/** A plan as a test that uses `replicas.launch`. It makes the same moves, so the one interpreter does the same. */
export function scriptOf(plan: ReplicasPlan): string {
  const { clients, joins } = plan;
  const moves = movesOf(plan);
  while (moves.at(-1)?.does === 'checkpoint') moves.pop();
  const late = joins.length > 0 ? joins.map(({ client }) => client) : undefined;
  const body = [
    '// `app` is the options that the campaign was given: share them with defineApp.',
    '// `learned` is what the campaign had found out about the app, such as how long it takes to sync.',
    ...learnedLines(plan),
    `const group = await replicas.launch(app, { clients: ${literal(clients)}, ${late ? `late: ${literal(late)}, ` : ''}learned });`,
    `const [${clients.map((client) => `client${client}`).join(', ')}] = group.clients;`,
    ...moves.flatMap((move, index) => callsFor(move, moves.slice(0, index))).map((call) => `await ${call};`),
    'await group.check();',
  ];
  return [`test('the counterexample', async ({ replicas }) => {`, ...body.map((line) => `  ${line}`), '});'].join('\n');
}

/** It has only the plan's actions, and the one that `stillSyncs` is likely to take. */
function learnedLines({ learned: { actions, ...rest }, steps }: ReplicasPlan): string[] {
  const plainest = Object.keys(actions).find((name) => actions[name]!.showsToken && !actions[name]!.removes);
  const isNeeded = (name: string): boolean =>
    name === plainest || steps.some((step) => step.kind === 'action' && step.action === name);
  const fieldsOf = (value: object): string => literal(JSON.parse(JSON.stringify(value))).slice(2, -2);
  const habits = Object.entries(actions).flatMap(([name, each]) =>
    isNeeded(name) ? `    ${fieldsOf({ [name]: each })},` : [],
  );
  return ['const learned = {', `  ${fieldsOf(rest)},`, '  actions: {', ...habits, '  },', '};'];
}

function callsFor(move: Move, earlier: readonly Move[]): string[] {
  if (move.does === 'checkpoint') return ['group.converge()'];
  if (move.does === 'join') return [`client${move.client}.open()`];
  if (move.does === 'finish') return [`client${move.step.client}.finish()`];
  if (move.does === 'heal') return healCalls(move.step, earlier);
  return [move.step.kind === 'action' ? actionCall(move.step) : faultCall(move.step)];
}

function call(method: string, parameter: unknown, options: object): string {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const args = [parameter, given.length > 0 ? Object.fromEntries(given) : undefined].filter(
    (each) => each !== undefined,
  );
  return `${method}(${args.map(literal).join(', ')})`;
}

function actionCall({ client, action, at, args, targetIndex, pace, until }: ActionStep): string {
  return call(`client${client}.${until === undefined ? 'act' : 'begin'}`, action, {
    token: tokenAt(at),
    args: args && decode(args.value),
    targetIndex,
    pace,
  });
}

function faultCall(step: FaultStep): string {
  const { parameter, options = {}, method = step.kind } = definitionOf(step.kind).script ?? {};
  const fields = step as unknown as Record<string, unknown>;
  const given = Object.fromEntries([...Object.keys(options), 'pace'].map((field) => [field, fields[field]]));
  const subject = step.client === undefined ? 'group' : `client${step.client}`;
  return call(`${subject}.${method}`, parameter && fields[parameter.field], given);
}

function healCalls(step: FaultStep, earlier: readonly Move[]): string[] {
  if (hasTrait(step.kind, 'instant')) return [];
  const client = `client${step.client}`;
  const alike = faultsOn(earlier).filter(({ kind, client }) => kind === step.kind && client === step.client);
  const isTwin = (other: FaultStep): boolean =>
    other !== step && (other.kind !== 'hold' || step.kind !== 'hold' || other.direction === step.direction);
  // The other calls would heal its twin too.
  if (alike.some(isTwin)) return [call(`${client}.heal`, step.kind, { nth: alike.indexOf(step) })];
  if (step.kind === 'hold') return [call(`${client}.release`, step.direction, {})];
  const { healer } = definitionOf(step.kind).script ?? {};
  return [healer ? `${client}.${healer.method}()` : call(`${client}.heal`, step.kind, {})];
}

/** The faults that these moves have started and not healed, the oldest first. */
function faultsOn(moves: readonly Move[]): FaultStep[] {
  const since = moves.slice(moves.findLastIndex(({ does }) => does === 'checkpoint') + 1);
  const healed = since.flatMap((move) => (move.does === 'heal' ? move.step : []));
  return since.flatMap((move) =>
    move.does === 'step' && move.step.kind !== 'action' && !healed.includes(move.step) ? move.step : [],
  );
}
