import type { Failure } from '../../format/counterexample.js';
import { briefly, stateDiff } from '../../format/state-diff.js';
import { indented } from '../../format/words.js';
import type { RunOptions } from '../../search/driver.js';
import { brokenInvariant } from '../../search/invariants.js';
import type { Baseline } from './baseline.js';
import { type TapOptions, keepsMeaning } from './options.js';
import type { Reading } from './reading.js';
import type { Run } from './run.js';

export interface Verdict {
  failure: Failure;
  signature?: string;
  detail?: string;
}

type Invariants = TapOptions<unknown>['invariants'];

/** The checks that a run fails with this reading, of those that matter, in their order. */
export async function* verdictsOn(
  run: Run,
  reading: Reading,
  baseline: Baseline,
  invariants: Invariants,
  matters: (check: string) => boolean,
): AsyncGenerator<Verdict, undefined> {
  const { fired, errors, runError } = run;
  const [error] = errors;
  const thrown = error && `The page threw ${error.text}${error.frames ? `\n${indented(error.frames)}` : ''}`;
  const diff = (label: string): string | undefined =>
    reading.error || reading.key === baseline.key
      ? undefined
      : stateDiff({ label: 'one event at a time', state: baseline.state }, { label, state: reading.state });
  const paragraphs = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join('\n\n');

  if (matters('sameResult') && fired.every(keepsMeaning) && reading.key !== baseline.key) {
    const how =
      fired.length === 0 ? 'in one more run of the same stream' : 'when the same stream is delivered differently';
    const message = `The page ${reading.error ? 'breaks' : 'shows something else'} ${how}.`;
    const detail = paragraphs(diff('delivered like this'), thrown, runError?.message, reading.error?.message);
    yield { failure: { check: 'sameResult', message }, detail };
  }
  for (const { text, signature, frames } of matters('noPageError') ? errors : []) {
    const failure = { check: 'noPageError', message: `The page threw an uncaught error: ${text}` };
    yield { failure, signature, detail: paragraphs(frames, diff('with these faults')) };
  }
  if (reading.error) return;
  for (const [name, invariant] of Object.entries(invariants ?? {})) {
    if (!matters(`invariant:${name}`)) continue;
    const failure = await brokenInvariant({ [name]: invariant }, reading.state, structuredClone(fired));
    if (failure)
      yield { failure, detail: diff('with these faults') ?? `The page shows ${briefly(reading.state, 1000)}` };
  }
}

/** A known failure, such as an error on every load, must not hide the next. */
export async function firstUnknown(
  verdicts: AsyncIterable<Verdict>,
  ignore: RunOptions['ignore'],
): Promise<Verdict | undefined> {
  for await (const verdict of verdicts) if (!(await ignore?.(verdict.failure))) return verdict;
  return undefined;
}
