import type { Browser } from '@playwright/test';
import { ClientBrowser } from '../../../dist/src/replicas/browser/client-browser.js';
import { browserDriver } from '../../support/browser-driver.js';
import { assumedOf, planOf, resultOf } from '../../support/plans.js';

/** Runs one written plan in real pages, with the full waits. */
export async function runInBrowser(browser: Browser, options: any, steps: { kind: string }[]) {
  const driver = browserDriver(new ClientBrowser(browser, {}), options);
  const plan = planOf(steps, options.clients, assumedOf(Object.keys(options.actions)));
  const outcome = await driver.run(plan, { purpose: 'search' }).finally(() => driver.close());
  return resultOf(outcome, driver.coverage());
}
