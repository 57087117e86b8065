import { test } from 'playwright-faults';
import { BUGS } from '../real-bugs/sync/bugs.js';
import { FOLDER, startApp } from '../real-bugs/sync/site.js';
import { SEEDS, gateOfBug, installLibraries } from './published-bug.js';
import { timedSearch } from './timed-search.js';

const WITHIN_S = 90;

test.describe.configure({ mode: 'parallel' });
test.beforeAll(() => installLibraries(FOLDER));

for (const bug of BUGS) {
  test(bug.name, ({ replicas }) =>
    gateOfBug(bug, WITHIN_S, async (version) => {
      const site = await startApp(bug, version);
      // A buggy version gets the time that the target allows; a fixed one, the default.
      const budget = version === 'buggy' ? { budgetMs: WITHIN_S * 1000 } : {};
      const results = [];
      try {
        for (const seed of SEEDS) results.push(await timedSearch(replicas, { ...bug.spec(site), ...budget, seed }));
      } finally {
        await site.close();
      }
      return results;
    }),
  );
}
