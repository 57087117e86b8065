import { chromium } from '@playwright/test';
import { expect } from 'playwright-faults';
import { SetupError } from '../../dist/src/format/errors.js';
import { Tab } from '../../dist/src/replicas/tab.js';
import { writeWhole } from '../../src/format/files.js';
import { test } from '../support/list-app/index.js';
import { add, runSteps } from '../support/plans.js';

test('a browser that dies is no counterexample, and leaves no socket open', async ({ list, launchOptions }) => {
  const server = await chromium.launchServer({ ...launchOptions, host: '127.0.0.1' });
  const browser = await chromium.connect(server.wsEndpoint());
  expect((await runSteps(browser, list.options(), [add(0)])).check, 'a browser over a connection works').toBe('pass');
  const actions = { add: () => server.kill() };
  await expect(runSteps(browser, { ...list.options(), actions }, [add(0), add(1)])).rejects.toThrow(
    'The browser died.',
  );
  await expect.poll(() => list.sockets.size).toBe(0);
});

test('a page that the browser kills is no counterexample', async ({ browser, list }) => {
  const actions = { add: (page: any) => page.goto('chrome://crash').catch(() => {}) };
  await expect(runSteps(browser, { ...list.options(), actions }, [add(0), add(1)])).rejects.toThrow(
    'The browser killed the page of client 0.',
  );
});

test('a server that goes down is told with the last steps and its log', async ({ browser, list }) => {
  const options = { ...list.options(), graceMs: 100, server: { log: () => 'Out of memory' } };
  const actions = { add: (page: any, step: any) => (list.close(), options.actions.add(page, step)) };
  await expect(runSteps(browser, { ...options, actions }, [add(0)])).rejects.toThrow(
    /cannot be reached[^]*last steps:\n {2}client 0: add "kab000"[^]*Out of memory/,
  );
});

test('a fault does not wait for ever on a page that is stuck', async ({ context }) => {
  const tab = await Tab.open(context, () => {});
  await tab.page.evaluate('void setTimeout(() => { for (;;); })');
  await expect(tab.page.waitForFunction('true', undefined, { timeout: 200 })).rejects.toThrow('Timeout');
  await expect(tab.setConditions({ isOffline: true, isHidden: false, skewMs: 0 })).resolves.toBeUndefined();
});

test('a late joiner that cannot log in does not hide what the run has found', async ({ browser, list }) => {
  const prepare = (_: any, { joiner }: any) => joiner && Promise.reject(new Error('Too many logins'));
  const invariants = { empty: (states: string[][]) => states[0]!.length === 0 };
  const options = { ...list.options(), graceMs: 50, prepare };
  expect((await runSteps(browser, { ...options, invariants }, [add(0)])).check).toBe('invariant:empty');
  expect((await runSteps(browser, options, [add(0)])).reason).toContain('Too many logins');
});

test('a limit of ours that `read` meets makes the run inconclusive', async ({ browser, list }) => {
  async function read(page: any) {
    const items = await list.options().read(page);
    return items.length > 0 ? Promise.reject(new SetupError('Too long to read')) : items;
  }
  expect((await runSteps(browser, { ...list.options(), read }, [add(0)])).reason).toContain('Too long to read');
});

test('a plan whose own actions are broken does not pass because another works', async ({ browser, list }) => {
  const actions = { ...list.options().actions, rename: () => Promise.reject(new Error('No such button')) };
  const { reason } = await runSteps(browser, { ...list.options(), actions }, [{ ...add(0), action: 'rename' }]);
  expect(reason).toContain('No such button');
});

test('a write that fails names its file and its cause', ({}, testInfo) => {
  const file = testInfo.outputPath('a-file');
  writeWhole(file, 'not a folder');
  expect(() => writeWhole(`${file}/counterexample.json`, '{}')).toThrow(
    /Cannot write .*counterexample\.json: E(EXIST|NOTDIR)/,
  );
});
