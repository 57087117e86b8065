import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser } from '@playwright/test';
import { test as base } from 'playwright-faults';
import { ClientBrowser } from '../../dist/src/replicas/browser/client-browser.js';
import { Dice } from '../../dist/src/search/dice.js';
import { minimize } from '../../dist/src/search/minimize.js';
import { seconds } from '../../src/base/words.js';
import { browserDriver } from '../support/browser-driver.js';
import { startExample } from '../support/example-server.js';
import { startListApp } from '../support/list-app/index.js';
import { addInPage, inPageCounter as app } from './builds/counter.js';
import { type Measured, onBothBuilds } from './builds/index.js';
import { gate, median } from './gate.js';
import { shareOf } from './share.js';

const BASELINE_MS = shareOf(10_000);
const BUDGET_MS = shareOf(20_000);

const test = base.extend({
  async baseURL({}, use) {
    const server = await startExample('counter');
    await use(server.origin);
    await server.close();
  },
});

/** What a team writes by hand: new contexts for each short schedule, a pause, then polling until all agree. */
async function baselineRate(browser: Browser) {
  const start = performance.now();
  let steps = 0;
  for (let schedule = 0; performance.now() - start < BASELINE_MS; schedule++) {
    const contexts = await Promise.all([0, 1, 2].map(() => browser.newContext()));
    const pages = await Promise.all(contexts.map((context) => context.newPage()));
    const who = (client: number) => ({ runId: `baseline-${start}-${schedule}`, doc: undefined, client, joiner: false });
    await Promise.all(pages.map((page, client) => app.open(page, who(client))));
    for (let step = 0; step < 3 + (schedule % 3); step++, steps++) await addInPage(pages[step % 3], 1);
    await sleep(40);
    const states = () =>
      Promise.all(pages.map(async (page, client) => JSON.stringify(await app.read!(page, who(client)))));
    while (new Set(await states()).size > 1) await sleep(10);
    await Promise.all(contexts.map((context) => context.close()));
  }
  return steps / ((performance.now() - start) / 1000);
}

/** The search starts once the run without faults has had its `teardown`. */
async function campaign(replicas: any, budgetMs: number) {
  const ends: number[] = [];
  const { steps, counterexample } = await replicas.search({
    ...app,
    seed: 1,
    budgetMs,
    teardown: () => ends.push(performance.now()),
  });
  return { counterexample, rate: steps / ((performance.now() - ends[0]!) / 1000) };
}

const CAMPAIGN = { seed: 1, budgetMs: BUDGET_MS, shrinkBudgetMs: 0 };

const rateOf = ({ steps, totalMs }: Measured) => steps / (totalMs / 1000);
const percent = (share: number) => `${(share * 100).toFixed(1)}%`;

/** A campaign that stopped at a failure gives no rate to go by. */
function gateOfRate(name: string, times: number, otherRate: number, builds: Record<string, Measured>) {
  const rate = rateOf(builds.current!);
  const alarms = Object.entries(builds).flatMap(([build, { counterexample }]) =>
    counterexample ? [`the ${build} build stopped at: ${counterexample.failure.message}`] : [],
  );
  const figure = `${(rate / otherRate).toFixed(1)} times (${rate.toFixed(1)} and ${otherRate.toFixed(1)} steps a second)`;
  return gate({
    name,
    target: `at least ${times} times`,
    measured: [figure, ...alarms].join('; '),
    passed: rate >= times * otherRate && alarms.length === 0,
    table: [
      ['Campaign', 'Build', 'Runs', 'Steps', 'Time', 'Steps a second', 'In bursts'],
      ...Object.entries(builds).map(([build, result]) => [
        base.info().title,
        build,
        result.runs,
        result.steps,
        seconds(result.totalMs),
        rateOf(result).toFixed(1),
        percent(result.burstShare),
      ]),
    ],
  });
}

test('steps a second over a WebSocket', async ({ browser, baseURL }) => {
  const baseline = await baselineRate(browser);
  const { release, current } = onBothBuilds({ app: 'counter', baseURL, ...CAMPAIGN });
  await gateOfRate('A campaign against the baseline, run without faults included', 10, baseline, { release, current });
  await gate({
    name: 'The share of its steps that are in bursts',
    target: "at most the release's",
    measured: `${percent(current.burstShare)} against ${percent(release.burstShare)}`,
    passed: current.burstShare <= release.burstShare,
  });
});

base('steps a second over HTTP', async () => {
  const builds = onBothBuilds({ app: 'rollback', ...CAMPAIGN });
  await gateOfRate(
    'A campaign on an app that rolls back failed writes, against the release',
    3,
    rateOf(builds.release),
    builds,
  );
});

test('a long campaign', async ({ replicas }) => {
  const usual = await campaign(replicas, BUDGET_MS);
  let peakBytes = 0;
  const sampler = setInterval(() => (peakBytes = Math.max(peakBytes, process.memoryUsage.rss())), 500);
  const long = await campaign(replicas, 10 * BUDGET_MS);
  clearInterval(sampler);
  const ratio = long.rate / usual.rate;
  await gate({
    name: 'The rate in a campaign ten times as long',
    target: 'at least 80% of the shorter one',
    measured: `${Math.round(ratio * 100)}%`,
    passed: ratio >= 0.8 && !long.counterexample,
  });
  await gate({
    name: "The worker's memory in it",
    target: 'under 1 GB',
    measured: `${Math.round(peakBytes / 1e6)} MB`,
    passed: peakBytes < 1e9,
  });
});

test('replays to shrink', async ({ browser }) => {
  const list = await startListApp();
  const table: (string | number)[][] = [['Bug', 'Replays', 'Steps left', 'Its minimum']];
  const minimums = { noDedup: 3, noCatchUp: 2, lastWriterWins: 3 };
  for (const [bug, minimum] of Object.entries(minimums)) {
    const clientBrowser = new ClientBrowser(browser, {});
    const driver = browserDriver(clientBrowser, { ...list.options({ bug }), clients: 3, graceMs: 200, maxSteps: 60 });
    await driver.rehearse();
    for (let seed = 1, shrunk = 0; shrunk < 3; seed++) {
      // With no checkpoint, the failure cannot cut the plan short.
      const drawn = await driver.generate(await Dice.from(seed), 30);
      const plan = { ...drawn, steps: drawn.steps.slice(0, 40), checkpoints: [] };
      const found = plan.steps.length === 40 ? await driver.run(plan, { purpose: 'search' }) : undefined;
      if (found?.verdict !== 'fail' || found.failure.check === 'stillSyncs') continue;
      let replays = 0;
      const counting = Object.assign(Object.create(driver), {
        run: (...args: [any, any]) => (replays++, driver.run(...args)),
      });
      const { failed } = await minimize<typeof plan>(counting, found as any, {
        shrinkBudgetMs: 120_000,
        ignore: () => false,
      });
      table.push([bug, replays, failed.plan.steps.length, minimum]);
      console.log(`${bug}, seed ${seed}: ${replays} replays`);
      shrunk++;
    }
    await driver.close();
    await clientBrowser.close();
  }
  list.close();
  const rows = table.slice(1);
  const replays = median(rows.map((row) => row[1] as number));
  const minimal = rows.filter(([, , left, minimum]) => left! <= minimum!).length;
  await gate({
    name: 'Replays to shrink a failing plan of 40 steps, the five confirmations included',
    target: 'at most 40 at the median',
    measured: `${replays}; ${minimal} of ${rows.length} reached the minimum`,
    passed: replays <= 40 && minimal === rows.length,
    table,
  });
});
