import { test } from 'playwright-faults';
import { TapDriver } from '../../dist/src/tap/fuzz/driver.js';
import { BUGS, FOLDER, startApp } from '../real-bugs/streams/site.js';
import { specFor } from '../real-bugs/streams/spec.js';
import { timedSearch } from '../support/timed-search.js';
import { gateOfBug, installLibraries } from './published-bug.js';

const WITHIN_S = 15;

test.describe.configure({ mode: 'parallel' });
test.beforeAll(() => installLibraries(FOLDER));

for (const bug of BUGS) {
  test(`${bug.library} ${bug.buggy}`, ({ context, tap }) =>
    gateOfBug({ ...bug, name: bug.library }, WITHIN_S, async (version) => {
      const site = await startApp(bug, version);
      return {
        search: (seed) => timedSearch(tap, { ...specFor(site.url, bug.buttons), seed }),
        newDriver: () => new TapDriver(specFor(site.url, bug.buttons), context),
        close: () => site.close(),
      };
    }));
}
