import { expect, test } from '@playwright/test';
import { replayAttempts } from './attempts-replay.js';
import { simulate } from './quint.js';

const RUN = { samples: 1500, steps: 24 };

const MISTAKES = {
  'the teardown trusts a retry that passed': {
    invariant: 'redStaysRed',
    mistake: ['val isOwed = test.phase != "none" and not(isSettled)', 'val isOwed = false'],
  },
  'the last attempt defers too': {
    invariant: 'endsWithReport',
    mistake: ['else if (retriesLeft(t) > 0) "defer"', 'else if (retriesLeft(t) >= 0) "defer"'],
  },
} as const;

for (const [title, planted] of Object.entries(MISTAKES)) {
  test(`${planted.invariant} breaks if ${title}`, async () => {
    expect((await simulate('attempts', { ...RUN, ...planted })).holds).toBe(false);
  });
}

test('the invariants hold, and the real attempts do what the model does', async () => {
  const { holds, traces } = await simulate<any>('attempts', { ...RUN, samples: 400 });
  expect(holds).toBe(true);
  await replayAttempts(traces);
});
