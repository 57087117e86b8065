// From the first failure to a confirmed minimum, beside the release, on the published sync bugs that both find.
// BUGS is a pattern for the names to run. SEEDS=1,2,3 runs more than one seed. PROOF_SHARE=0.2 does a fifth of the replays.
import type { Browser } from '@playwright/test';
import { type Counterexample, test } from 'playwright-faults';
import { ClientBrowser } from '../../dist/src/replicas/browser/client-browser.js';
import { seconds } from '../../src/base/words.js';
import { BUGS, type Bug } from '../real-bugs/sync/bugs.js';
import { FOLDER, startApp } from '../real-bugs/sync/site.js';
import { browserDriver } from '../support/browser-driver.js';
import { replayed, timesFailed } from '../support/replays.js';
import { type Measured, onBothBuilds } from './builds/index.js';
import { gate, median } from './gate.js';
import { chosenSeeds, installLibraries } from './published-bug.js';
import { shareOf } from './share.js';

const SEEDS = chosenSeeds([1]);
const BUDGET_MS = 90_000;
const CONFIRMATIONS = 5;
const REPLAYS_PER_SEED = shareOf(10 / SEEDS.length);

/** Medians over the seeds. */
function figuresOf(results: Measured[]) {
  return {
    ms: median(results.map(({ firstMs, totalMs }) => totalMs - firstMs)),
    steps: median(results.map(({ counterexample }) => counterexample!.plan.steps.length)),
  };
}

async function failedReplays(browser: Browser, bug: Bug, counterexamples: Counterexample[]) {
  const site = await startApp(bug, 'buggy');
  const clientBrowser = new ClientBrowser(browser, {});
  let failed = 0;
  try {
    for (const each of counterexamples)
      failed += timesFailed(each, await replayed(browserDriver(clientBrowser, bug.spec(site)), each, REPLAYS_PER_SEED));
  } finally {
    await Promise.all([site.close(), clientBrowser.close()]);
  }
  return failed;
}

/** Reports the bug's row, and gives its time as a share of the release's, if both builds found it. */
async function compare(browser: Browser, bug: Bug) {
  const pairs = SEEDS.map((seed) => onBothBuilds({ app: bug.name, seed, budgetMs: BUDGET_MS })).filter(
    ({ release, current }) => release.counterexample && current.counterexample,
  );
  const target = `both builds find it; no more steps; ${CONFIRMATIONS} confirmations; 9 of 10 replays fail`;
  if (pairs.length === 0) {
    await gate({ name: bug.name, target, measured: 'no seed on which both builds find it', passed: false });
    return undefined;
  }
  const release = figuresOf(pairs.map((pair) => pair.release));
  const current = figuresOf(pairs.map((pair) => pair.current));
  const found = pairs.map((pair) => pair.current.counterexample!);
  const confirmations = Math.min(...found.map(({ reproduced }) => reproduced.of));
  const failed = await failedReplays(browser, bug, found);
  const replays = found.length * REPLAYS_PER_SEED;
  const share = current.ms / release.ms;
  const row = [
    bug.name,
    `${pairs.length} of ${SEEDS.length}`,
    seconds(release.ms),
    seconds(current.ms),
    share.toFixed(2),
    release.steps,
    current.steps,
    `${failed} of ${replays}`,
  ];
  console.log(row.join(' | '));
  await gate({
    name: bug.name,
    target,
    measured: `${current.steps} step(s) against ${release.steps}; ${confirmations} confirmations; ${failed} of ${replays} replays fail`,
    passed: current.steps <= release.steps && confirmations >= CONFIRMATIONS && failed >= 0.9 * replays,
    table: [['Bug', 'Seeds', 'Release', 'Now', 'Ratio', 'Steps, release', 'Steps, now', 'Replays that fail'], row],
  });
  return share;
}

test('from the first failure to a confirmed minimum', async ({ browser }) => {
  const pattern = new RegExp(process.env.BUGS ?? '');
  const known = BUGS.filter(({ isBeyondRelease }) => !isBeyondRelease);
  const chosen = known.filter(({ name }) => pattern.test(name));
  if (chosen.length === 0) throw new Error(`BUGS matches none of ${known.map(({ name }) => name).join(', ')}.`);
  installLibraries(FOLDER);

  const shares: number[] = [];
  for (const bug of chosen) {
    const share = await compare(browser, bug);
    if (share !== undefined) shares.push(share);
  }
  await gate({
    name: "From the first failure to a confirmed minimum, as a share of the release's time",
    target: 'at most 0.5 at the median',
    measured: `${median(shares).toFixed(2)}, over ${shares.length} of ${known.length} bugs`,
    passed: median(shares) <= 0.5,
  });
});
