import { distance } from 'fastest-levenshtein';
import { SetupError } from '../base/errors.js';
import { aFunction, aListOf, aNumber, anObject, fields, rule, unknownName } from '../base/options.js';
import { count } from '../base/words.js';
import { refutation } from './explain.js';
import { Precedence } from './frontier.js';
import { type Searched, type Searching, Visits, searchOrder } from './search.js';
import type { AsyncModel, Linearization, Model, Operation, OrderedOperation } from './types.js';

export type { AsyncModel, Linearization, Model, Operation, OrderedOperation } from './types.js';

const DEFAULT_BUDGET_MS = 30_000;

/** Whether some order of the operations agrees both with their times and with the model. */
export function checkLinearizable<S, I, O>(
  model: Model<S, I, O>,
  history: readonly Operation<I, O>[],
  options: { budgetMs?: number } = {},
): Linearization {
  for (const search = check(model, history, options, refutation); ;) {
    const { done, value } = search.next();
    if (done) return value;
    abandon(value);
    throw new SetupError('model.step returned a promise, but must be synchronous.');
  }
}

/**
 * For the `model` check of replicas: `step` may be async, and operations may name others that they come `after`.
 * It gives only the verdict, since explaining a refutation prints every input.
 */
export async function checkLinearizableAsync<S, I, O>(
  model: AsyncModel<S, I, O>,
  history: readonly OrderedOperation<I, O>[],
  options: { budgetMs?: number } = {},
): Promise<Pick<Linearization, 'verdict'>> {
  const search = check(model, history, options, () => ({ verdict: 'not-linearizable' as const }));
  let next = search.next();
  while (!next.done) next = search.next(await next.value);
  return next.value;
}

function* check<S, I, O, Refuted>(
  model: AsyncModel<S, I, O>,
  history: readonly OrderedOperation<I, O>[],
  options: { budgetMs?: number },
  refute: (...stuck: Parameters<typeof refutation>) => Refuted,
): Searching<Linearization | Refuted> {
  checkArguments(model, history, options);
  const { budgetMs = DEFAULT_BUDGET_MS } = options;
  const deadline = performance.now() + budgetMs;
  const visits = new Visits();
  const orders: number[][] = [];
  // Keys take turns, so that a hard one cannot hide another that is plainly wrong.
  const undecided = new Set(
    Array.from(indicesByKey(model, history), ([key, indices]) => ({
      key,
      indices,
      search: searchOrder(model, new Precedence(history, indices), visits),
    })),
  );
  while (undecided.size > 0) {
    for (const part of undecided) {
      let next = part.search.next();
      while (!next.done && next.value && performance.now() <= deadline) next = part.search.next(yield next.value);
      if (next.done) {
        if (isStuck(next.value)) return refute(history, part.indices, part.key, next.value);
        orders.push(next.value.order);
        undecided.delete(part);
      } else if (performance.now() > deadline) {
        abandon(next.value);
        const explanation = `No verdict within the budget of ${budgetMs} ms. Raise budgetMs, or give the model a partition.`;
        return { verdict: 'unknown', explanation, order: [] };
      }
    }
  }
  const explanation = `The history of ${count(history.length, 'operation')} has a valid order.`;
  return { verdict: 'linearizable', explanation, order: orders.flat() };
}

/** Nobody will wait for this step, so its rejection would end the process. */
function abandon(step: Promise<unknown> | undefined): void {
  step?.catch(() => {});
}

function isStuck<S>(searched: Searched<S>): searched is Required<Searched<S>> {
  return searched.stuckAt !== undefined;
}

function indicesByKey<I>(
  model: { partition?(input: I): string },
  history: readonly { input: I }[],
): Map<string | undefined, number[]> {
  const byKey = new Map<string | undefined, number[]>();
  history.forEach(({ input }, index) => {
    const key = model.partition?.(input);
    if (!byKey.get(key)?.push(index)) byKey.set(key, [index]);
  });
  return byKey;
}

const aTime = rule('a number', (value) => typeof value === 'number' && !Number.isNaN(value));

function checkArguments(model: { step: unknown; partition?: unknown }, history: unknown, options: unknown): void {
  anObject(model, 'model');
  aFunction(model.step, 'model.step');
  if (!('initial' in model)) throw new SetupError('model needs the option "initial".');
  if (model.partition !== undefined) aFunction(model.partition, 'model.partition');
  else refuseTypoOfPartition(model);
  fields({ budgetMs: aNumber(0) })(options, 'checkLinearizable');
  aListOf((operation, name) => {
    anObject(operation, name);
    const { start, end } = operation as Operation<unknown, unknown>;
    aTime(start, `${name}.start`);
    // With no `end` it is pending, and may be left out of the order.
    if (end === undefined) return refuseTypoOfEnd(operation as object, name);
    aTime(end, `${name}.end`);
    if (end < start) throw new SetupError(`${name} ends at ${end}, before its start at ${start}.`);
  })(history, 'history');
}

function refuseTypoOfEnd(operation: object, name: string): void {
  const typo = Object.keys(operation).find(
    (key) => /^end./i.test(key) && typeof Reflect.get(operation, key) === 'number',
  );
  if (typo) throw new SetupError(`${name} has no "end", but has "${typo}". Did you mean "end"?`);
}

/** A model may have fields of its own. But without its partition, all keys would share one state in silence. */
function refuseTypoOfPartition(model: object): void {
  for (const [key, value] of Object.entries(model)) {
    if (typeof value === 'function' && distance(key, 'partition') <= 1)
      throw unknownName('model has no option', key, ['partition']);
  }
}
