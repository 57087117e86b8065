import { expect, test } from '@playwright/test';
import { covering, replay } from './mirror-replay.js';
import { simulate } from './quint.js';

test('the invariants hold, and the real lifecycle does what the model does', async () => {
  const { holds, traces } = await simulate('mirror', { samples: 200, steps: 16 });
  expect(holds).toBe(true);
  const { chosen } = covering(traces, 4);
  expect(new Set(chosen.flat().map(({ action }) => action)).size).toBe(11);
  await replay(chosen);
});
