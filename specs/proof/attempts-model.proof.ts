import { test } from '@playwright/test';
import { replayAttempts } from '../models/attempts-replay.js';
import { simulate } from '../models/quint.js';
import { gate } from './gate.js';

test('the real attempts follow the model in all its sampled traces', async () => {
  const { holds, traces } = await simulate<any>('attempts', { samples: 3000, steps: 24 });
  const distinct = await replayAttempts(traces);
  await gate({
    name: 'traces of the attempts model replayed on the real fixtures',
    target: 'all, with the invariants holding',
    measured: `${distinct} distinct traces in ${traces.length} samples`,
    passed: holds,
  });
});
