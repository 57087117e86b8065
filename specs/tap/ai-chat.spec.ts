import { expect } from 'playwright-faults';
import { actions, always, chatWith, invariants, test } from '../../examples/ai-chat/chat.js';

test.use({ campaign: { seed: 1, runs: 3, shrinkBudgetMs: 0 } });

test('in the example on the AI SDK, text that goes on after Stop is found', async ({ tap }) => {
  const { counterexample } = await tap.search({
    ...chatWith('stop-goes-on'),
    actions,
    always,
    invariants,
    graceMs: 200,
  });
  expect(counterexample!.failure).toMatchObject({ check: 'always:stopMeansStop', actions: ['stop'] });
});

test('its answer goes on after a reload', async ({ tap }) => {
  const reload = { sameResult: true, run: (page: any) => page.reload() };
  const result = await tap.search({
    ...chatWith('none'),
    live: true,
    faults: [],
    actions: { reload },
    runs: 1,
    graceMs: 500,
  });
  expect(result).toMatchObject({ counterexample: null, actions: 1 });
});
