// Each mutant of examples/counter is hunted with that example's own options, from a random seed.
// `-g easy` and `-g deeper` pick a set. The easy ones mostly wait out `graceMs`, so they are quicker with `--workers 2`.
import { isDeepStrictEqual } from 'node:util';
import { counterApp } from '../../examples/counter/counter-app.js';
import { seconds } from '../../src/base/words.js';
import { DEEPER_MUTANTS, EASY_MUTANTS, servedAs, titleOf } from '../mutants/mutants.js';
import { outlineOf, sizeOf, test, withServer } from '../mutants/support.js';
import { timesFailed } from '../support/replays.js';
import type { Timed } from '../support/timed-search.js';
import { gate } from './gate.js';

const FIND_WITHIN_MS = 60_000;
const MAX_STEPS = 6;
const REPLAYS = { of: 10, failing: 9 };
// Enough for a long plan and a racy one to be among them.
const WITHOUT_FAULTS = { faults: [], runs: 6, maxSteps: 20 };

test.describe.configure({ mode: 'parallel' });

function told({ counterexample, firstMs, runs }: Timed) {
  if (!counterexample) return `not found in ${runs} runs`;
  const { check, steps, clients } = sizeOf(counterexample);
  const size = `steps: ${steps} (${outlineOf(counterexample)}), clients: ${clients}`;
  return `${check} after ${seconds(firstMs)} with seed ${counterexample.seed}; ${size}`;
}

for (const mutant of EASY_MUTANTS) {
  const name = `easy: ${titleOf(mutant)}`;
  withServer(servedAs(mutant), () =>
    test(name, async ({ hunt, replay }) => {
      const app = counterApp(mutant.via);
      const { check, steps, clients } = mutant.minimum;
      const target = `${check}; steps: ${steps} (amounts of 1), clients: ${clients}; its replay fails`;
      const found = await hunt(app);
      const { counterexample } = found;
      if (!counterexample) return gate({ name, target, measured: told(found), passed: false });

      const isMinimal =
        isDeepStrictEqual(sizeOf(counterexample), mutant.minimum) &&
        counterexample.plan.steps.every((step: any) => step.args.value === 1);
      const failed = timesFailed(counterexample, await replay(app, counterexample, 1));
      const measured = `${told(found)}; ${failed} of 1 replay fails`;
      await gate({ name, target, measured, passed: isMinimal && failed === 1 });
    }),
  );
}

for (const mutant of DEEPER_MUTANTS) {
  const name = `deeper: ${titleOf(mutant)}`;
  withServer(servedAs(mutant), () =>
    test(name, async ({ hunt, replay }) => {
      const app = counterApp(mutant.via);
      const target = `within ${seconds(FIND_WITHIN_MS)}; at most ${MAX_STEPS} steps; ${REPLAYS.failing} of ${REPLAYS.of} replays fail; passes without faults`;
      const found = await hunt({ ...app, budgetMs: FIND_WITHIN_MS });
      const { counterexample } = found;
      if (!counterexample) return gate({ name, target, measured: told(found), passed: false });

      const failed = timesFailed(counterexample, await replay(app, counterexample, REPLAYS.of));
      const calm = await hunt({ ...app, ...WITHOUT_FAULTS, shrinkBudgetMs: 0 });
      await gate({
        name,
        target,
        measured: `${told(found)}; ${failed} of ${REPLAYS.of} replays fail; without faults: ${told(calm)}`,
        passed:
          found.firstMs <= FIND_WITHIN_MS &&
          counterexample.plan.steps.length <= MAX_STEPS &&
          failed >= REPLAYS.failing &&
          !calm.counterexample,
      });
    }),
  );
}
