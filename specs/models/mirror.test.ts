import { expect, test } from '@playwright/test';
import { simulate } from './quint.js';

// mirror.spec.ts checks the invariants of the model as it is, and replays its traces.
const MISTAKES = {
  'a lost connection leaves its streams live': {
    invariant: 'noOrphanStream',
    mistake: ['{ ...cut(controller), isConnected: false', '{ ...controller, isConnected: false'],
  },
  'a cut stream ends cleanly in the renderer': {
    invariant: 'noSilentLoss',
    mistake: ['"cut" -> "broken"', '"cut" -> "complete"'],
  },
} as const;

for (const [title, planted] of Object.entries(MISTAKES)) {
  test(`${planted.invariant} breaks if ${title}`, async () => {
    expect((await simulate('mirror', { samples: 300, steps: 20, ...planted })).holds).toBe(false);
  });
}
