import { chromium } from '@playwright/test';
import { expect } from 'playwright-faults';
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

test('a write that fails names its file and its cause', ({}, testInfo) => {
  const file = testInfo.outputPath('a-file');
  writeWhole(file, 'not a folder');
  expect(() => writeWhole(`${file}/counterexample.json`, '{}')).toThrow(
    /Cannot write .*counterexample\.json: E(EXIST|NOTDIR)/,
  );
});
