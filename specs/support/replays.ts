import type { Counterexample } from 'playwright-faults';
import type { Driver } from '../../src/search/driver.js';

/** Runs a stored plan anew, as FAULTS_REPLAY does. Gives, for each time, the check that failed or else the verdict. */
export async function replayed(driver: Driver<any>, { plan }: Counterexample, times: number, atOnce = 1) {
  const results: string[] = [];
  let started = 0;
  async function replayInTurn() {
    while (started++ < times) {
      const stored = driver.revive(JSON.parse(JSON.stringify(plan)), 'the counterexample');
      const outcome = await driver.run(stored, { purpose: 'confirm' });
      results.push(outcome.verdict === 'fail' ? outcome.failure.check : outcome.verdict);
    }
  }
  await Promise.all(Array.from({ length: atOnce }, replayInTurn)).finally(() => driver.close?.());
  return results;
}

export function timesFailed({ failure }: Counterexample, replays: string[]) {
  return replays.filter((result) => result === failure.check).length;
}
