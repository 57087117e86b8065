// What is done to one finding. Each function takes and gives a Finding, so any attempt can do it.
import { messageOf } from '../base/errors.js';
import type { Plan } from '../format/counterexample.js';
import type { Finding } from '../format/finding.js';
import { CUT_SHORT } from './cut-short.js';
import { unmasked } from './drawn.js';
import type { Driver, Failed, RunOptions } from './driver.js';
import { findingOf } from './finding-of.js';
import { minimize } from './minimize.js';
import { afterRepeat, noteOn, reproducedIn } from './replay-ends.js';
import type { Settings } from './settings.js';

/** The user's own file stays as it is, and one whose rate has been measured was shrunk before that. */
export function isMinimal({ isShrunk, isStored, counterexample }: Finding): boolean {
  return !!isShrunk || !!isStored || counterexample.reproduced.of > 1;
}

export function seenOnce<P extends Plan>(
  driver: Driver<P>,
  failed: Failed<P>,
  base: Parameters<typeof findingOf>[2],
): Finding {
  return { ...findingOf(driver, failed, base, { failed: 1, of: 1 }), isUnconfirmed: true };
}

/** Never throws: whatever breaks, the smallest plan so far stands. */
export async function minimized<P extends Plan>(
  driver: Driver<P>,
  finding: Finding,
  settings: Settings,
  onImproved: (finding: Finding) => void,
): Promise<Finding> {
  let best = finding;
  try {
    const { failed, replays } = await minimize(driver, await failedOf(driver, finding), settings, (improved) =>
      onImproved((best = seenOnce(driver, improved, finding))),
    );
    const reproduced = reproducedIn(replays);
    const result =
      reproduced.of > 0 ? findingOf(driver, failed, finding, reproduced) : seenOnce(driver, failed, finding);
    const notes = [finding.note, noteOn(replays, driver.deterministic)];
    return { ...result, note: notes.filter(Boolean).join('\n') || undefined };
  } catch (error) {
    return { ...best, note: `${CUT_SHORT} The cause: ${messageOf(error)}` };
  }
}

/** With what one more replay shows. A pass changes nothing. */
export async function replayed<P extends Plan>(
  driver: Driver<P>,
  finding: Finding,
  options: Pick<RunOptions, 'ignore' | 'stage'>,
): Promise<Finding> {
  const { failure, plan } = await failedOf(driver, finding);
  const outcome = await driver.run(plan, { purpose: 'confirm', hunting: failure.check, ...options });
  if (outcome.verdict !== 'fail' || outcome.failure.check !== failure.check) return finding;
  const { counterexample, isShrunk, bugKey } = finding;
  const { reproduced } = counterexample;
  const note = reproduced.failed > 0 ? finding.note : 'It repeated only in the last replay, which the report shows.';
  return { ...findingOf(driver, { ...outcome, plan }, finding, afterRepeat(reproduced)), note, isShrunk, bugKey };
}

export async function failedOf<P extends Plan>(
  driver: Driver<P>,
  { counterexample: { failure, plan }, signature, detail, hint, trace }: Finding,
): Promise<Failed<P>> {
  const told = { failure, signature, detail, hint, trace };
  return { verdict: 'fail', steps: 0, actions: 0, plan: await unmasked(plan as P, driver.arbitraries), ...told };
}
