import { setImmediate as turn } from 'node:timers/promises';
import { expect, test } from '@playwright/test';
import { searchPlans } from '../../src/search/campaign.js';
import { resolveSettings } from '../../src/search/settings.js';
import { toyDriver } from '../support/toy-driver.mjs';

/** A search of width 3, in which plan i is `[i]`, and each run lasts until `end` is called for it. */
async function start(campaign: object = {}, past?: any) {
  const runs: { resolve: (check: unknown) => void; options: any }[] = [];
  const judge = ([index]: number[], options: any) => new Promise((resolve) => (runs[index] = { resolve, options }));
  const driver = toyDriver({ width: 3, generate: (_: unknown, index: number) => ({ steps: [index] }), judge });
  const seen: string[] = [];
  const onSeen = (failures: any[]) => void seen.push(failures.map(({ failure }) => failure.check).join());
  const settings = resolveSettings({ runs: 9, ...campaign }, {}, 1, {});
  const state = { isOver: false };
  const result = searchPlans(driver, settings, { index: 0, of: 1 }, () => {}, { onSeen, past });
  void result.catch(() => {}).then(() => (state.isOver = true));
  async function end(index: number, check?: unknown) {
    runs[index].resolve(check);
    for (let turns = 0; turns < 5; turns++) await turn();
  }
  await expect.poll(() => runs.length, { intervals: [5] }).toBe(3);
  return { runs, end, result, seen, state, driver, aborted: () => runs.map(({ options }) => options.signal.aborted) };
}

test('a plan starts once the one a width before it has ended, and the width may change', async () => {
  const { runs, end, driver } = await start();
  await end(1);
  expect(runs).toHaveLength(3);
  await end(0);
  expect(runs).toHaveLength(5);
  Object.assign(driver, { width: 1 });
  await end(2);
  await end(3);
  expect(runs).toHaveLength(5);
  await end(4);
  expect(runs).toHaveLength(6);
});

test('the first plan that fails wins, each failure is told at once, and later runs are aborted and awaited', async () => {
  const { end, result, seen, state, aborted } = await start();
  await end(1, 'quick');
  expect([seen, aborted()]).toEqual([['quick'], [false, false, true]]);
  await end(0, 'slow');
  expect([seen.at(-1), state.isOver]).toEqual(['slow,quick', false]);
  await end(2, 'unwanted');
  expect(await result).toMatchObject({ found: { failure: { check: 'slow' } }, totals: { runs: 1 } });
  expect(seen.join()).not.toContain('unwanted');
});

test('an error ends the other runs first', async () => {
  const { end, result, state, aborted } = await start();
  await end(0, Promise.reject(new Error('broken')));
  expect([aborted().slice(1), state.isOver]).toEqual([[true, true], false]);
  await end(1, Promise.reject(new Error('aborted')));
  await end(2);
  await expect(result).rejects.toThrow('broken');
});

test('each run counts its own ignored failures', async () => {
  const { runs, end, result } = await start({ runs: 3, ignore: () => true });
  for (const index of [0, 0, 2]) await runs[index].options.ignore({ check: 'known' });
  for (const index of [0, 1, 2]) await end(index);
  expect((await result).coverage.warnings).toEqual(['2 runs ignored: known']);
});

test('a search that goes on deals with a failure once no run is under way, and drops none', async () => {
  const taken: string[] = [];
  const past = {
    isFound: ({ check }: any) => taken.includes(check),
    take: async ({ failure }: any) => !!taken.push(failure.check),
  };
  const { end, result, seen, aborted } = await start({ runs: 3 }, past);
  await end(0, 'one');
  await end(2, 'two');
  expect([taken, seen.at(-1), aborted()]).toEqual([[], 'one,two', [false, false, false]]);
  await end(1, 'one');
  expect([(await result).totals.runs, taken]).toEqual([3, ['one', 'two']]);
});
