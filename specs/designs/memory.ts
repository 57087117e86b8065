// Runs a design in memory, on virtual time, with no fixture.
import { ReplicasDriver } from '../../src/replicas/driver.js';
import { SimReplicasDriver } from '../../src/replicas/memory/driver.js';
import { MemoryWorlds } from '../../src/replicas/memory/worlds.js';
import { resolveOptions } from '../../src/replicas/options.js';
import { generate } from '../../src/replicas/plan/generate.js';
import { searchPlans } from '../../src/search/campaign.js';
import { minimize } from '../../src/search/minimize.js';
import { start } from './app/client.js';
import { serve } from './app/server.js';
import type { Design } from './design.js';
import { type Call, optionsOf } from './options.js';

const CLIENTS = 3;
const SHRINK_BUDGET_MS = 30_000;

export interface MemoryCampaign {
  seed: number;
  runs: number;
  maxSteps?: number;
  faults?: Record<string, boolean>;
  /** Whether a failure is to be made minimal. */
  shrinks?: boolean;
  /** The first plans are followed by random ones alone. */
  isUnaimed?: boolean;
  /** As `sim.replicas` runs it. By default timers are fired early and waits are cut short, as in a browser. */
  isSimulated?: boolean;
}

export interface Found {
  check: string;
  message: string;
  /** The plan in words. */
  plan: string[];
  detail?: string;
  /** The text of trace.jsonl, for one that was shrunk. */
  trace?: string;
}

const call: Call = (app, method, ...args) => app[method](...args);

export async function searchInMemory(
  design: Design,
  { seed, runs, shrinks, isUnaimed, isSimulated, ...more }: MemoryCampaign,
) {
  const app = {
    serve: ({ storage }: { storage: Map<unknown, unknown> }) => serve(design, { storage }),
    open: (where: object) => start(design, where),
    hasThirdParties: true,
  };
  // The World opens the clients, restarts the server and moves its clock.
  const faults = { timePasses: true, ...more.faults };
  const options = {
    ...optionsOf(design, call),
    clients: CLIENTS,
    open() {},
    server: { restart() {} },
    ...more,
    faults,
  };
  const spec = { ...resolveOptions(options), isSimulated };
  const driver = new (isSimulated ? SimReplicasDriver : ReplicasDriver)(new MemoryWorlds(app), spec);
  if (isUnaimed)
    driver.generate = (dice, index) => generate(spec, driver['learned'], driver['goals'].usableFaults, dice, index);
  const settings = { seed, runs, budgetMs: Infinity, shrinkBudgetMs: SHRINK_BUDGET_MS, ignore: () => false };
  try {
    const { totals, coverage, found: first } = await searchPlans(driver, settings, { index: 0, of: 1 }, () => {});
    const failed = first && shrinks ? (await minimize(driver, first, settings)).failed : first;
    const found: Found | undefined = failed && {
      ...failed.failure,
      plan: driver.describe(failed.plan),
      detail: failed.detail,
      trace: failed.trace,
    };
    return { ...totals, coverage, found };
  } finally {
    await driver.close();
  }
}

export function describeFound({ check, message, plan, detail }: Found) {
  const steps = plan.map((step, index) => `  ${index + 1}. ${step}`);
  return [`${check}: ${message}`, ...steps, ...(detail ? [detail] : [])].join('\n');
}
