import type { Browser } from '@playwright/test';
import { ReplicasDriver } from '../../dist/src/replicas/driver.js';
import { Host } from '../../dist/src/replicas/host.js';
import { resolveOptions } from '../../dist/src/replicas/options.js';

export const add = (client: number) => ({ kind: 'action', action: 'add', client });
export const hold = (client: number, direction: string) => ({ kind: 'hold', client, direction });
export const fault = (kind: string, client: number, more = {}) => ({ kind, client, ...more });

/** Runs one written plan with the full waits. `waived` is the line of the coverage on what the rules let pass. */
export async function runSteps(browser: Browser, options: any, steps: object[], more = {}) {
  const spec = resolveOptions(options);
  const facts = [...spec.actions.keys()].map((name) => [
    name,
    { changesState: true, showsToken: name === 'add', removes: false },
  ]);
  const plan: any = {
    clients: spec.clients.map((_, index) => index),
    steps: steps.map((step, at) => ({ at, ...step })),
    checkpoints: [],
    joins: [],
    learned: { actions: Object.fromEntries(facts), actionMs: 20, syncMs: 20, recoveryMs: 0, streams: 1 },
    ...more,
  };
  const driver = new ReplicasDriver(new Host(browser, {}), spec);
  const outcome: any = await driver.run(plan, { purpose: 'search' }).finally(() => driver.close());
  const waived = driver.coverage().lines.find((line) => line.startsWith('Waived'));
  return { ...outcome, check: outcome.failure?.check ?? outcome.verdict, message: outcome.failure?.message, waived };
}
