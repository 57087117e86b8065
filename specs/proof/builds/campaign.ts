// The test that `onBothBuilds` starts: the campaign in PROOF_ORDER, through the fixture of the build named there.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Page } from '@playwright/test';
import type { Campaign, Replicas, Tap } from 'playwright-faults';
import { chatWith } from '../../../examples/ai-chat/chat.js';
import { startChat } from '../../../examples/ai-chat/server.mjs';
import { searchInBrowser } from '../../designs/browser.js';
import { CORRECT } from '../../designs/correct.js';
import { BUGS } from '../../real-bugs/sync/bugs.js';
import { startApp } from '../../real-bugs/sync/site.js';
import { timedSearch } from '../../support/timed-search.js';
import { chat, sse } from '../../tap/chat-page.js';
import { startSite, tapeOf } from '../../tap/support.js';
import { inPageCounter } from './counter.js';
import type { Measured, Order } from './index.js';

const { folder, resultFile, order }: { folder: string; resultFile: string; order: Order } = JSON.parse(
  process.env.PROOF_ORDER!,
);
const { app, baseURL, ...campaign } = order;

const fromBuild = (file: string) => import(pathToFileURL(join(folder, 'dist', file)).href);
const { test }: typeof import('playwright-faults') = await fromBuild('fixtures/index.js');

/** No result tells the pace of the steps, so this listens in on the driver. It gives the paces of those searched. */
async function watchPaces() {
  const { prototype } = (await fromBuild('src/replicas/driver.js')).ReplicasDriver;
  const { run } = prototype;
  const paces: unknown[] = [];
  prototype.run = async function (plan: { steps: { pace?: unknown }[] }, options: { purpose: string }) {
    const outcome = await run.call(this, plan, options);
    // The budget may have cut the plan short.
    if (options.purpose === 'search') paces.push(...plan.steps.slice(0, outcome.steps).map(({ pace }) => pace));
    return outcome;
  };
  return paces;
}

async function search(replicas: Replicas) {
  if (app === 'counter') return timedSearch(replicas, { ...inPageCounter, ...campaign });
  if (app === 'rollback') {
    const design = CORRECT['list-rollback-fetch'];
    return timedSearch(
      { search: (options: Campaign) => searchInBrowser(replicas, design, { ...options, server: undefined }) },
      campaign,
    );
  }
  const bug = BUGS.find(({ name }) => name === app)!;
  const site = await startApp(bug, 'buggy');
  return timedSearch(replicas, { ...bug.spec(site), ...campaign }).finally(site.close);
}

test.use({ baseURL });

const wordsOf = (length: number) => Array.from({ length }, (_, index) => (index % 10 ? ` word${index}` : ' café'));

/** A page that appends each word, on a tape of 1,000 events. */
async function searchPlainPage(tap: Tap) {
  const site = await startSite();
  const options = { ...chat(site), graceMs: undefined, tape: tapeOf(sse(wordsOf(1000))) };
  return timedSearch(tap, { ...options, ...campaign }).finally(site.close);
}

/** The example on the AI SDK, on as many. */
async function searchAiChat(tap: Tap) {
  const server = await startChat();
  const parts = [
    { type: 'start' },
    { type: 'text-start', id: '0' },
    ...wordsOf(996).map((delta) => ({ type: 'text-delta', id: '0', delta })),
    { type: 'text-end', id: '0' },
    { type: 'finish' },
  ];
  const tape = tapeOf(parts.map((part) => `data: ${JSON.stringify(part)}\n\n`));
  async function run(page: Page) {
    await page.goto(`${server.url}/?mistake=none`);
    await page.getByLabel('Question').press('Enter');
  }
  return timedSearch(tap, { ...chatWith('none'), run, tape, ...campaign }).finally(server.close);
}

test(app, async ({ replicas, tap }) => {
  const searchTape = { 'plain-page': searchPlainPage, 'ai-chat': searchAiChat }[app];
  if (searchTape) return writeFileSync(resultFile, JSON.stringify(await searchTape(tap)));
  const paces = await watchPaces();
  const result = await search(replicas);
  const measured: Measured = { ...result, burstShare: paces.filter((pace) => pace === 'now').length / paces.length };
  if (result.steps > 0 && paces.length === 0)
    throw new Error('No step went through ReplicasDriver.run, so no pace is known.');
  writeFileSync(resultFile, JSON.stringify(measured));
});
