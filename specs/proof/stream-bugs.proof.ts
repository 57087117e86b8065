import { test } from 'playwright-faults';
import { BUGS, FOLDER, startApp } from '../real-bugs/streams/site.js';
import { specFor } from '../real-bugs/streams/spec.js';
import { SEEDS, gateOfBug, installLibraries } from './published-bug.js';
import { timedSearch } from './timed-search.js';

const WITHIN_S = 30;

test.describe.configure({ mode: 'parallel' });
test.beforeAll(() => installLibraries(FOLDER));

for (const bug of BUGS) {
  test(`${bug.library} ${bug.buggy}`, ({ tap }) =>
    gateOfBug({ ...bug, name: bug.library }, WITHIN_S, async (version) => {
      const site = await startApp(bug, version);
      const results = [];
      for (const seed of SEEDS) results.push(await timedSearch(tap, { ...specFor(site.url), seed }));
      site.close();
      return results;
    }));
}
