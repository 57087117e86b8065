import { expect, test } from 'playwright-faults';
import { searchInBrowser } from './browser.js';
import { CORRECT } from './correct.js';
import { MISTAKEN } from './mistaken.js';

const CAMPAIGN = { seed: 1, runs: 1, shrinkBudgetMs: 0 };

for (const name of ['records-server-ids', 'records-graphql'] as const) {
  test(`${name} is not blamed in a browser`, async ({ replicas }) => {
    const { counterexample, actions } = await searchInBrowser(replicas, CORRECT[name], { ...CAMPAIGN, maxSteps: 12 });
    expect(counterexample?.failure).toBeUndefined();
    expect(actions).toBeGreaterThan(0);
  });
}

test('a save of the whole form is found in a browser', async ({ replicas }) => {
  const { design, checks } = MISTAKEN.find(({ name }) => name === 'fields-sse/savesWholeDocument')!;
  // The first plan, left whole, has each two fields race. This server answers at once.
  const { counterexample } = await searchInBrowser(replicas, design, { ...CAMPAIGN, graceMs: 300 });
  expect(checks).toContain(counterexample?.failure.check);
});
