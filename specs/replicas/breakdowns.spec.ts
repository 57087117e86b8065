import { chromium } from '@playwright/test';
import { expect } from 'playwright-faults';
import { ClientBrowser } from '../../dist/src/replicas/browser/client-browser.js';
import { LIMITS_MS } from '../../dist/src/replicas/browser/limits.js';
import { Tab } from '../../dist/src/replicas/browser/tab.js';
import { test } from '../support/list-app/index.js';
import { add, fault } from '../support/plans.js';
import { runInBrowser } from './support/browser.js';

test('a browser that dies is no counterexample, and leaves no socket open', async ({ list, launchOptions }) => {
  const server = await chromium.launchServer({ ...launchOptions, host: '127.0.0.1' });
  const browser = await chromium.connect(server.wsEndpoint());
  expect((await runInBrowser(browser, list.options(), [add(0)])).check, 'a browser over a connection works').toBe(
    'pass',
  );
  const actions = { add: () => server.kill() };
  await expect(runInBrowser(browser, { ...list.options(), actions }, [add(0), add(1)])).rejects.toThrow(
    'The browser died.',
  );
  await expect.poll(() => list.sockets.size).toBe(0);
});

test('a page that the browser kills is no counterexample', async ({ browser, list }) => {
  const actions = { add: (page: any) => page.goto('chrome://crash').catch(() => {}) };
  await expect(runInBrowser(browser, { ...list.options(), actions }, [add(0), add(1)])).rejects.toThrow(
    'The browser killed the page of client 0.',
  );
});

test('a server that goes down is told with the last steps and its log', async ({ browser, list }) => {
  const options = { ...list.options(), graceMs: 100, server: { log: () => 'Out of memory' } };
  const actions = { add: (page: any, step: any) => (list.close(), options.actions.add(page, step)) };
  await expect(runInBrowser(browser, { ...options, actions }, [add(0)])).rejects.toThrow(
    /cannot be reached[^]*last steps:\n {2}client 0: add "kab000"[^]*Out of memory/,
  );
});

test('a server that has died is no counterexample, though a page cannot open', async ({ browser, list }) => {
  const actions = { add: (page: any) => (list.close(), page.evaluate(`add('x')`)) };
  await expect(runInBrowser(browser, { ...list.options(), actions }, [add(0), fault('reload', 1)])).rejects.toThrow(
    `The server at ${list.origin} cannot be reached`,
  );
});

test('a fault does not wait for ever on a page that is stuck', async ({ browser, context }) => {
  const tab = await Tab.open(new ClientBrowser(browser, {}), context, {
    loaded() {},
    threw() {},
    handled() {},
    said() {},
  });
  await tab.page.evaluate('void setTimeout(() => { for (;;); })');
  await expect(tab.page.waitForFunction('true', undefined, { timeout: 200 })).rejects.toThrow('Timeout');
  const usual = { ...LIMITS_MS };
  Object.assign(LIMITS_MS, { command: 200, script: 200 });
  const setting = tab.setConditions({ isOffline: true, isHidden: false, skewMs: 0 });
  await expect(setting.finally(() => Object.assign(LIMITS_MS, usual))).resolves.toBeUndefined();
});

test('a late joiner that cannot log in does not hide what the run has found', async ({ browser, list }) => {
  const prepare = (_: any, { joiner }: any) => joiner && Promise.reject(new Error('Too many logins'));
  const invariants = { empty: (states: string[][]) => states[0]!.length === 0 };
  const options = { ...list.options(), graceMs: 50, prepare };
  expect((await runInBrowser(browser, { ...options, invariants }, [add(0)])).check).toBe('invariant:empty');
  expect((await runInBrowser(browser, options, [add(0)])).reason).toContain('Too many logins');
});
