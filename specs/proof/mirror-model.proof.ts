import { test } from '@playwright/test';
import { covering, replay } from '../models/mirror-replay.js';
import { simulate } from '../models/quint.js';
import { gate } from './gate.js';

test('the real lifecycle follows the model in every situation that its traces meet', async () => {
  const { holds, traces } = await simulate('mirror', { samples: 2000, steps: 20 });
  const { chosen, met, of } = covering(traces, Infinity);
  await replay(chosen);
  await gate({
    name: 'situations of the lifecycle model replayed in a real browser',
    target: 'all, with the invariants holding',
    measured: `${met} of ${of}, in ${chosen.length} traces of ${chosen.flat().length} moves`,
    passed: holds && met === of,
  });
});
