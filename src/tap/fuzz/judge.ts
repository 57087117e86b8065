import { count, indented, listed, seconds } from '../../base/words.js';
import type { Failure } from '../../format/counterexample.js';
import type { RunOptions } from '../../search/driver.js';
import { brokenInvariant } from '../../search/invariants.js';
import { briefly, stateDiff } from '../../viewer/state-diff.js';
import type { Baseline } from './baseline.js';
import type { Complaint } from './complaint.js';
import { isBlank, lookAt } from './look.js';
import type { Loop } from './off-tape.js';
import { keepsMeaning } from './options.js';
import type { Step } from './plan.js';
import type { Reading } from './reading.js';
import type { Expected } from './references.js';
import type { Run } from './run.js';
import type { WiredPage } from './wired-page.js';

export type Verdict = Complaint & { failure: Failure };

type Matters = (check: string) => boolean;

/** A run that is to be judged. */
export interface Trial {
  wired: WiredPage;
  baseline: Baseline;
  run: Run;
  /** How it has to end, by the steps that have fired so far, if they leave it one right result. */
  expected: () => Expected | undefined;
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
  trial: Trial,
  reading: Reading,
  matters: Matters,
): AsyncGenerator<Verdict, undefined> {
  for await (const { failure, ...evidence } of complaintsOf(trial, reading, matters)) {
    const { fired } = trial.run;
    const faults = [...new Set(fired.flatMap(({ kind }) => (kind === 'action' ? [] : kind)))];
    yield { ...evidence, failure: { ...failure, actions: actionsAmong(fired), faults } };
  }
}

async function* complaintsOf(trial: Trial, reading: Reading, matters: Matters): AsyncGenerator<Complaint, undefined> {
  const { wired, baseline, run, endless, loop } = trial;
  const { fired, errors, runError, hasActed } = run;
  const expected = trial.expected();
  const actions = listed(actionsAmong(fired).map((name) => `"${name}"`));
  const { activity } = loop ?? run;
  const { invariants = {} } = wired.options;
  const isHarmless = fired.every(keepsMeaning);
  const [error] = errors;
  const thrown = error && `The page threw ${error.text}${error.frames ? `\n${indented(error.frames)}` : ''}`;
  const usual = expected ?? (baseline.isStable && !hasActed ? baseline : undefined);
  const usualLabel = hasActed ? `${actions} after the end` : 'one event at a time';
  const diff = (label: string): string | undefined =>
    reading.error || !usual || reading.key === usual.key
      ? undefined
      : stateDiff(
          { label: usualLabel, state: usual.state },
          { label: hasActed ? `${actions} in mid-stream` : label, state: reading.state },
        );
  const paragraphs = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join('\n\n');

  if (matters('settles') && endless && (expected || !hasActed)) {
    const [message, work] =
      endless === 'requests'
        ? [
            `The page asks for ${loop?.endpoint ?? 'the stream'} again and again.`,
            count(activity.requests, 'more request'),
          ]
        : ['The page never comes to rest.', count(activity.changes, 'change')];
    const seen = `It made ${work} in ${seconds(activity.spanMs)}, and had not stopped. Without faults it stops.`;
    yield { failure: { check: 'settles', message }, detail: paragraphs(seen, diff('with these faults'), thrown) };
  }
  if (matters('sameResult') && expected && reading.key !== expected.key) {
    const isHidden = fired.some(({ kind }) => kind === 'hide');
    let how = isHidden ? 'when its tab is hidden in mid-stream' : 'when the same stream is delivered differently';
    if (hasActed) how = `when the user does ${actions} in mid-stream, and not after the end`;
    if (fired.length === 0) how = 'in one more run of the same stream';
    const message = `The page ${reading.error ? 'breaks' : 'shows something else'} ${how}.`;
    const detail = paragraphs(
      diff(isHidden ? 'with the tab hidden' : 'delivered like this'),
      thrown,
      runError?.message,
      reading.error?.message,
    );
    yield { failure: { check: 'sameResult', message }, detail };
  }
  for (const { text, signature, frames } of matters('noPageError') ? errors : []) {
    const failure = { check: 'noPageError', message: `The page threw an uncaught error: ${text}` };
    yield { failure, signature, detail: paragraphs(frames, diff('with these faults')) };
  }
  for (const [check, complaint] of run.pacing.onTheWay?.complaints ?? []) if (matters(check)) yield complaint;
  if (reading.error) {
    const failure = {
      check: 'readable',
      message: 'The page cannot be read after the fault, though it can without it.',
    };
    if (matters('readable') && !expected && !hasActed && fired.length > 0)
      yield { failure, detail: paragraphs(reading.error.message, thrown), hint: READ_HINT };
    return;
  }
  for (const [name, invariant] of Object.entries(invariants)) {
    if (!matters(`invariant:${name}`)) continue;
    const failure = await brokenInvariant({ [name]: invariant }, reading.state, structuredClone(fired));
    if (failure)
      yield { failure, detail: diff('with these faults') ?? `The page shows ${briefly(reading.state, 1000)}` };
  }
  // What the page should be like after an action, only the user can say.
  if (hasActed) return;
  if (matters('notBlank') && !isHarmless && isBlank(await lookAt(wired.page), baseline.elements)) {
    const failure = { check: 'notBlank', message: 'The page goes blank after the fault.' };
    yield { failure, detail: paragraphs(diff('with these faults'), thrown) };
  }
  if (
    matters('runFinishes') &&
    runError &&
    blamesRun(run, reading.key === baseline.key || (isHarmless && !expected), invariants)
  ) {
    const failure = { check: 'runFinishes', message: '`run` fails after the fault, though it finishes without it.' };
    const detail = paragraphs(runError.message, diff('with these faults'), thrown);
    yield { failure, detail, hint: isHarmless ? undefined : RUN_HINT };
  }
}

function actionsAmong(steps: readonly Step[]): string[] {
  return [...new Set(steps.flatMap((step) => (step.kind === 'action' ? step.name! : [])))];
}

function blamesRun({ fired, activeAt, ranAt }: Run, hasWholeAnswer: boolean, invariants: object): boolean {
  // With a wrong answer, `sameResult` has said it all.
  if (fired.every(keepsMeaning)) return fired.length > 0 && hasWholeAnswer;
  // It gave up while the page was still recovering.
  if (ranAt < activeAt) return false;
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
