import { runInThisContext } from 'node:vm';
import { expect, test } from '@playwright/test';
import * as fc from 'fast-check';
import { FAULT_NAMES } from '../../src/replicas/faults/index.js';
import type { ReplicasPlan } from '../../src/replicas/plan/plan.js';
import { scriptOf } from '../../src/replicas/plan/script.js';
import { LiveRun } from '../../src/replicas/run/live-run.js';
import { openClients, runPlan } from '../../src/replicas/run/run-plan.js';
import { Dice } from '../../src/search/dice.js';
import { add, assumedOf, fault, hold, offline, planOf } from '../support/plans.js';
import { Posting } from './support/client.js';
import { CARDS } from './support/data.js';
import { type TestApp, scripted, setUp } from './support/memory.js';

const APP: TestApp = {
  ...CARDS,
  Client: Posting,
  clients: 3,
  faults: FAULT_NAMES,
  maxSteps: 20,
  server: { restart() {} },
};

/** The history of a plan, as the replay in a report runs it. */
async function historyOfPlan(plan: ReplicasPlan) {
  const { worlds, spec } = setUp(APP);
  const run = new LiveRun(worlds.make({ seed: plan.seed ?? 0 }), spec, structuredClone(plan.learned), {
    purpose: 'confirm',
    fires: 'backOffs',
  });
  await openClients(run, plan);
  await runPlan(run, plan).finally(() => run.close().then(() => worlds.close()));
  return run.history.events;
}

function historyOfScript(plan: ReplicasPlan) {
  return scripted(APP, async (launch) => {
    let group: any;
    const replicas = { launch: async (_: unknown, options: object) => (group = await launch(options)) };
    const script = runInThisContext(`(app, test) => ${scriptOf(plan)}`);
    await script(APP, (_: string, body: any) => body({ replicas })).catch((error: Error) => {
      if (group.run.history.events.at(-1).type !== 'violation') throw error;
    });
    return group.run.history.events;
  });
}

async function expectSameHistory(plan: ReplicasPlan) {
  const inLines = (events: object[]) => events.map((event) => JSON.stringify(event));
  const expected = inLines(await historyOfPlan(plan));
  const actual = inLines(await historyOfScript(plan));
  // The app has its bugs. A script ends where it meets one, and a plan goes on to its last checks.
  if (actual.at(-1)!.includes('"type":"violation"'))
    expected.splice(actual.length - 1, expected.length - actual.length);
  const withoutTime = (line: string) => line.replace(/^{"t":[\d.]+,(?="type":"violation")/, '');
  expect(actual.map(withoutTime), scriptOf(plan)).toEqual(expected.map(withoutTime));
}

test('the script of a generated plan makes the same events at the same times', async () => {
  const { driver } = setUp(APP);
  await driver.rehearse().finally(() => driver.close());
  const plans: ReplicasPlan[] = [];
  await fc.assert(
    fc.asyncProperty(fc.nat(), fc.nat(11), async (seed, index) => {
      plans.push(await driver.generate(await Dice.from(seed), index));
      await expectSameHistory({ ...plans.at(-1)!, seed: 0 });
    }),
    { seed: 1, numRuns: 15, endOnFailure: true },
  );
  expect(plans.map(scriptOf).join('\n')).toEqual(
    expect.stringMatching(/^(?=[^]*pace)(?=[^]*late: )(?=[^]*targetIndex)/),
  );
});

test('so does that of a plan whose faults overlap', async () => {
  const steps = [
    offline(0, { until: 3 }),
    offline(0, { until: 5 }),
    add(0),
    add(1),
    hold(1, 'up', { until: 7 }),
    hold(1, 'down', { release: 'newestFirst' }),
    add(1),
    fault('resend', 0, { until: 8 }),
    add(0),
  ];
  await expectSameHistory(planOf(steps, 3, assumedOf(Object.keys(CARDS.actions))));
});
