// The published sync bugs in the simulator. SEEDS=1,2 and VERSIONS=buggy (or fixed) run a part, and PROOF_SHARE=0.1 a tenth
// of the runs. NODE_BINARIES lists the other versions of Node, like PATH.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { type Counterexample, test } from 'playwright-faults';
import { ClientBrowser } from '../../dist/src/replicas/browser/client-browser.js';
import { SimReplicasDriver } from '../../dist/src/replicas/memory/driver.js';
import { searchPlans } from '../../dist/src/search/campaign.js';
import { forgetSecrets } from '../../dist/src/secrets/known.js';
import { seconds } from '../../src/base/words.js';
import { firstDifference } from '../../src/search/same-trace.js';
import { BUGS } from '../real-bugs/sync/bugs.js';
import * as apps from '../real-bugs/sync/simulated.js';
import { FOLDER, startApp } from '../real-bugs/sync/site.js';
import { cpuMs } from '../sim/cpu.js';
import { browserDriver } from '../support/browser-driver.js';
import { timedSearch } from '../support/timed-search.js';
import { gate, median } from './gate.js';
import { VERSIONS, chosenSeeds, installLibraries } from './published-bug.js';
import { shareOf } from './share.js';
import { NODES } from './shell.js';

const SEEDS = chosenSeeds([1, 2, 3, 4, 5]);
const SHRINK_WITHIN_MS = 5000;
const STEPS = 25;

type Name = keyof typeof apps;
const HAS_FIX: Record<Name, boolean> = {
  sharedb: true,
  hocuspocusUnload: true,
  hocuspocusJson: true,
  chat: true,
  automerge: false,
};

test.describe.configure({ mode: 'parallel' });
test.beforeAll(() => installLibraries(FOLDER));

/** Whether a new process of each version of Node gives the trace that this one does. */
async function replaysAlike(name: Name, { plan }: Counterexample) {
  const file = test.info().outputPath('plan.json');
  writeFileSync(file, JSON.stringify(plan));
  // What the search has learned to mask, a new process has not.
  forgetSecrets();
  const driver = SimReplicasDriver.for(apps[name]('buggy') as any);
  const here: any = await driver.run(plan as any, { purpose: 'confirm' }).finally(() => driver.close());
  const script = join(FOLDER, 'replay-simulated.js');
  return NODES.every((node) => {
    execFileSync(node, [script, name, file, `${file}.trace`], { stdio: 'ignore' });
    const difference = firstDifference(here.trace, readFileSync(`${file}.trace`, 'utf8'));
    if (difference) console.log(node, difference);
    return !difference;
  });
}

for (const name of Object.keys(HAS_FIX) as Name[]) {
  test(`${name} is found`, async ({ sim }) => {
    test.skip(!VERSIONS.includes('buggy'));
    const found = [];
    for (const seed of SEEDS) {
      const result = await timedSearch(sim.replicas, { ...(apps[name]('buggy') as any), seed });
      const { counterexample } = result;
      if (counterexample) found.push({ ...result, isAlike: await replaysAlike(name, counterexample) });
      console.log(name, seed, counterexample?.failure.message, JSON.stringify(counterexample?.plan.steps));
    }
    const shrinkMs = Math.max(...found.map(({ firstMs, totalMs }) => totalMs - firstMs));
    const steps = Math.max(...found.map(({ counterexample }) => counterexample!.plan.steps.length));
    const alike = found.filter(({ isAlike }) => isAlike).length;
    await gate({
      name: `${name} is found`,
      target: `on each seed; shrunk within ${seconds(SHRINK_WITHIN_MS)}; replays byte for byte on ${NODES.length} Node(s)`,
      measured: `${found.length} of ${SEEDS.length}, after ${seconds(median(found.map(({ firstMs }) => firstMs)))}; shrunk within ${seconds(shrinkMs)} to ${steps} steps; ${alike} replay alike`,
      passed: alike === SEEDS.length && shrinkMs <= SHRINK_WITHIN_MS,
    });
  });

  if (!HAS_FIX[name]) continue;
  test(`${name} passes once fixed`, async ({ sim }) => {
    test.skip(!VERSIONS.includes('fixed'));
    const runs = shareOf(5000);
    const { counterexample, runs: done } = await sim.replicas.search({
      ...(apps[name]('fixed') as any),
      seed: 1,
      runs,
    });
    await gate({
      name: `${name}, fixed`,
      target: `passes ${runs} runs`,
      measured: counterexample
        ? `after ${done} runs: ${counterexample.failure.message} ${JSON.stringify(counterexample.plan.steps)}`
        : `passed ${done} runs`,
      passed: !counterexample && done === runs,
    });
  });
}

test('speed and memory, with three ShareDB clients', async ({ browser }) => {
  setFlagsFromString('--expose-gc');
  const heapMb = () => (runInNewContext('gc')(), process.memoryUsage().heapUsed / 1e6);
  const runs = shareOf(10_000);
  const driver = SimReplicasDriver.for({ ...(apps.sharedb('fixed') as any), maxSteps: STEPS });
  // Only plans of the full size are timed.
  const plans: any[] = [];
  const generate = driver.generate.bind(driver);
  driver.generate = async (...args) => {
    const plan = await generate(...args);
    if (plan.clients.length === 3 && plan.steps.length === STEPS && plans.length < 20) plans.push(plan);
    return plan;
  };
  let earlyMb = 0;
  const settings: any = { seed: 1, runs, budgetMs: Infinity, ignore: () => false };
  await searchPlans(driver, settings, { index: 0, of: 1 }, (totals) => {
    if (totals.runs >= runs / 10) earlyMb ||= heapMb();
  });
  const lateMb = heapMb();
  await gate({
    name: `The heap after ${runs} runs, against that after a tenth of them`,
    target: 'at most 1.2 times',
    measured: `${lateMb.toFixed(0)} MB against ${earlyMb.toFixed(0)} MB`,
    passed: lateMb <= 1.2 * earlyMb,
  });

  const [ROUNDS, cpuBefore, start] = [10, cpuMs(), performance.now()];
  for (let round = 0; round < ROUNDS; round++) for (const plan of plans) await driver.run(plan, { purpose: 'confirm' });
  const [ofCpu, simulatedMs] = [
    (1000 * ROUNDS * plans.length) / (cpuMs() - cpuBefore),
    (performance.now() - start) / ROUNDS,
  ];
  await driver.close();
  await gate({
    name: `Runs of ${STEPS} steps in a second of CPU`,
    target: 'at least 50',
    measured: ofCpu.toFixed(1),
    passed: ofCpu >= 50,
  });

  const bug = BUGS.find(({ name }) => name === 'sharedb')!;
  const [site, clientBrowser] = [await startApp(bug, 'fixed'), new ClientBrowser(browser, {})];
  const inBrowsers = browserDriver(clientBrowser, bug.spec(site));
  const browserStart = performance.now();
  // There `remove` takes its item by `args`. As a search's runs, they may fire timers early.
  for (const plan of plans) {
    const steps = plan.steps.map((step: any) => ({
      ...step,
      ...(step.action === 'remove' && { args: { value: step.targetIndex } }),
    }));
    await inBrowsers.run({ ...plan, steps }, { purpose: 'search' });
  }
  const times = (performance.now() - browserStart) / simulatedMs;
  await inBrowsers.close();
  await Promise.all([site.close(), clientBrowser.close()]);
  await gate({
    name: 'Runs a second, against the same plans in browsers',
    target: 'at least 30 times',
    measured: `${times.toFixed(0)} times, over ${plans.length} plans`,
    passed: times >= 30,
  });
});
