import type { Failure } from '../../format/counterexample.js';
import { briefly, stateDiff } from '../../format/state-diff.js';
import { count, indented, seconds } from '../../format/words.js';
import type { RunOptions } from '../../search/driver.js';
import { brokenInvariant } from '../../search/invariants.js';
import type { Baseline } from './baseline.js';
import type { Loop } from './detours.js';
import { isBlank, lookAt } from './look.js';
import { keepsMeaning } from './options.js';
import type { Reading } from './reading.js';
import type { Rig } from './rig.js';
import type { Run } from './run.js';

export interface Verdict {
  failure: Failure;
  signature?: string;
  detail?: string;
  hint?: string;
}

/** A run that is to be judged. */
export interface Trial {
  rig: Rig;
  baseline: Baseline;
  run: Run;
  /** How the page would not come to rest, once that is known. */
  endless?: 'requests' | 'changes';
  /** Those requests, if they are not for the tape. */
  loop?: Loop;
}

const READ_HINT =
  'If the page is right to show something else here, such as an error, let `read` give that too, without waiting for the answer.';
const RUN_HINT =
  '`run` need not wait for the answer, and a fault that loses data may keep it from coming. Say what must hold in "invariants".';

/** The checks that a run fails with this reading, of those that matter, in their order. */
export async function* verdictsOn(
  { rig, baseline, run, endless, loop }: Trial,
  reading: Reading,
  matters: (check: string) => boolean,
): AsyncGenerator<Verdict, undefined> {
  const { fired, errors, runError } = run;
  const { unrest } = loop ?? run;
  const { invariants = {} } = rig.options;
  const isHarmless = fired.every(keepsMeaning);
  const [error] = errors;
  const thrown = error && `The page threw ${error.text}${error.frames ? `\n${indented(error.frames)}` : ''}`;
  const diff = (label: string): string | undefined =>
    reading.error || reading.key === baseline.key
      ? undefined
      : stateDiff({ label: 'one event at a time', state: baseline.state }, { label, state: reading.state });
  const paragraphs = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join('\n\n');

  if (matters('settles') && endless) {
    const [message, work] =
      endless === 'requests'
        ? [
            `The page asks for ${loop?.endpoint ?? 'the stream'} again and again.`,
            count(unrest.requests, 'more request'),
          ]
        : ['The page never comes to rest.', count(unrest.changes, 'change')];
    const seen = `It made ${work} in ${seconds(unrest.spanMs)}, and had not stopped. Without faults it stops.`;
    yield { failure: { check: 'settles', message }, detail: paragraphs(seen, diff('with these faults'), thrown) };
  }
  if (matters('sameResult') && isHarmless && reading.key !== baseline.key) {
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
  if (reading.error) {
    const failure = {
      check: 'readable',
      message: 'The page cannot be read after the fault, though it can without it.',
    };
    if (matters('readable') && !isHarmless)
      yield { failure, detail: paragraphs(reading.error.message, thrown), hint: READ_HINT };
    return;
  }
  for (const [name, invariant] of Object.entries(invariants)) {
    if (!matters(`invariant:${name}`)) continue;
    const failure = await brokenInvariant({ [name]: invariant }, reading.state, structuredClone(fired));
    if (failure)
      yield { failure, detail: diff('with these faults') ?? `The page shows ${briefly(reading.state, 1000)}` };
  }
  if (matters('notBlank') && !isHarmless && isBlank(await lookAt(rig.page), baseline.elements)) {
    const failure = { check: 'notBlank', message: 'The page goes blank after the fault.' };
    yield { failure, detail: paragraphs(diff('with these faults'), thrown) };
  }
  if (matters('runFinishes') && runError && blamesRun(run, reading.key === baseline.key, invariants)) {
    const failure = { check: 'runFinishes', message: '`run` fails after the fault, though it finishes without it.' };
    const detail = paragraphs(runError.message, diff('with these faults'), thrown);
    yield { failure, detail, hint: isHarmless ? undefined : RUN_HINT };
  }
}

function blamesRun({ fired, stirredAt, ranAt }: Run, hasWholeAnswer: boolean, invariants: object): boolean {
  // With a wrong answer, `sameResult` has said it all.
  if (fired.every(keepsMeaning)) return fired.length > 0 && hasWholeAnswer;
  // It gave up while the page was still recovering.
  if (ranAt < stirredAt) return false;
  // It may have waited for what was lost, and then the invariants say whether the page is right.
  return hasWholeAnswer || Object.keys(invariants).length === 0;
}

/** A known failure, such as an error on every load, must not hide the next. */
export async function firstUnknown(
  verdicts: AsyncIterable<Verdict>,
  ignore: RunOptions['ignore'],
): Promise<Verdict | undefined> {
  for await (const verdict of verdicts) if (!(await ignore?.(verdict.failure))) return verdict;
  return undefined;
}
