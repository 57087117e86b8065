import { simulate } from 'playwright-faults/sim';
import { minimize } from '../../dist/src/search/minimize.js';
import { searchPlans } from '../../dist/src/search/campaign.js';
import { SimDriver } from '../../dist/src/sim/driver.js';

/** A process class with these methods. Those left out do nothing. */
export function processWith(methods) {
  class Made {
    init() {
      return {};
    }
    onMessage() {}
    onTimer() {}
  }
  Object.assign(Made.prototype, methods);
  return Made;
}

/** Two nodes for a second, with a latency of 10 ms. */
export function run(methods, options = {}) {
  const network = { latency: [10, 10], ...options.network };
  return simulate({ seed: 1, nodes: 2, process: processWith(methods), until: { simTime: 1000 }, ...options, network });
}

export function eventsOf(jsonl: string, type?: string) {
  const events = jsonl
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => JSON.parse(line));
  return events.filter((event) => type === undefined || event.type === type);
}

/** A campaign in its two halves, with nothing printed or stored. */
export async function campaign(system, limits) {
  const driver = await SimDriver.for(system);
  const settings = {
    seed: 1,
    runs: Infinity,
    budgetMs: Infinity,
    shrinkBudgetMs: 60_000,
    ignore: () => false,
    ...limits,
  };
  const searched = await searchPlans(driver, settings, { index: 0, of: 1 }, () => {});
  return { ...searched, driver, shrink: async () => (await minimize(driver, searched.found, settings)).failed };
}
