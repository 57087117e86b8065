import { test } from 'playwright-faults';
import { ClientBrowser } from '../../dist/src/replicas/browser/client-browser.js';
import { browserDriver } from '../support/browser-driver.js';
import { BUGS } from '../real-bugs/sync/bugs.js';
import { FOLDER, startApp } from '../real-bugs/sync/site.js';
import { timedSearch } from '../support/timed-search.js';
import { gateOfBug, installLibraries } from './published-bug.js';

const WITHIN_S = 90;

test.describe.configure({ mode: 'parallel' });
test.beforeAll(() => installLibraries(FOLDER));

for (const bug of BUGS) {
  test(bug.name, ({ browser, replicas }) =>
    gateOfBug(bug, WITHIN_S, async (version) => {
      const site = await startApp(bug, version);
      const clientBrowser = new ClientBrowser(browser, {});
      // A buggy version gets the time that the target allows; a fixed one, the default.
      const budget = version === 'buggy' ? { budgetMs: WITHIN_S * 1000 } : {};
      return {
        search: (seed) => timedSearch(replicas, { ...bug.spec(site), ...budget, seed }),
        newDriver: () => browserDriver(clientBrowser, bug.spec(site)),
        close: () => Promise.all([site.close(), clientBrowser.close()]),
      };
    }),
  );
}
