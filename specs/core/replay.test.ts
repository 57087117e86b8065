import { expect, test } from '@playwright/test';
import * as fc from 'fast-check';
import { redactPlan } from '../../src/format/counterexample-secrets.js';
import { draw } from '../../src/search/drawn.js';
import { replay, replaysNeeded } from '../../src/search/regressions.js';
import { madeUpJwt } from '../support/secrets.js';
import { toyDriver } from '../support/toy-driver.mjs';

const failure = { check: 'own', actions: [] };
const stored = (plan: object): any => ({ file: 'kept.json', counterexample: { kind: 'sim', plan, failure } });

/** Replays a plan of two actions and two faults, in each run of which these steps have no effect. */
function replayWith(...runs: number[][]) {
  const driver: any = toyDriver({
    kindOf: (step: number) => (step < 2 ? 'action' : 'cut'),
    run: () => ({ verdict: 'pass', unfired: runs.shift() }),
  });
  return replay(driver, stored({ steps: [0, 1, 2, 3] }), runs.length, () => false);
}

test('a replay in which no action ran, or no fault fired, proves nothing', async () => {
  await expect(replayWith([0, 1])).rejects.toThrow(/kept.json proved nothing: every action was skipped[^]*take 1/);
  await expect(replayWith([2, 3], [1, 2, 3])).rejects.toThrow(/no fault fired[^]*take 2\n {2}take 3\n\nIf the app/);
});

test('a replay that had its effect once passes, and names the steps that never had one', async () => {
  expect(await replayWith([2, 3], [1, 3])).toEqual({ passes: 1, unfired: ['take 3'] });
});

test('an inconclusive replay is no pass, and up to two more take the place of such ones', async () => {
  function replayed(...verdicts: string[]) {
    const run = () => ({ verdict: verdicts.shift() ?? 'inconclusive', reason: 'too slow', failure });
    return replay(toyDriver({ run }) as any, stored({ steps: [0] }), 2, () => false);
  }
  expect(await replayed('inconclusive', 'pass', 'inconclusive', 'fail')).toHaveProperty('failed');
  expect(await replayed('pass')).toEqual({ passes: 1, unfired: [] });
  await expect(replayed()).rejects.toThrow('proved nothing: too slow');
});

test('a replay looks past another bug for its own, and fails on the other if its own is gone', async () => {
  async function checkOf(...bugs: string[]) {
    async function judge(_: unknown, { ignore }: any) {
      for (const check of bugs) if (!(await ignore({ check, actions: [] }))) return check;
      return false;
    }
    return (await replay(toyDriver({ judge }) as any, stored({ steps: [0] }), 1, () => false)).failed?.failure.check;
  }
  expect([await checkOf('other', 'own'), await checkOf('other')]).toEqual(['own', 'other']);
});

test('the rarer a failure, the more replays have to pass', () => {
  const needed = (failed: number, of: number) => replaysNeeded({ reproduced: { failed, of } } as any);
  expect([needed(5, 5), needed(4, 5), needed(2, 5), needed(1, 5), needed(0, 5), needed(0, 1)]).toEqual([
    1, 5, 6, 14, 15, 5,
  ]);
});

test("a secret in a plan's value is not stored, and the replay still gets it", async () => {
  const jwt = madeUpJwt();
  const arbitrary: any = fc.record({ login: fc.constant(jwt), amount: fc.nat() });
  const plan = {
    steps: [{ args: await draw(arbitrary, 1, 'args') }, { args: await draw(fc.nat() as any, 2, 'args') }],
  };
  const text = JSON.stringify(redactPlan(plan));
  expect(text).not.toContain(jwt);

  const driver: any = toyDriver({ arbitraries: [fc.nat(), arbitrary], judge: () => false });
  await replay(driver, stored(JSON.parse(text)), 1, () => false);
  expect(driver.history[0].plan).toEqual(plan);
  driver.arbitraries = [fc.nat()];
  await expect(replay(driver, stored(JSON.parse(text)), 1, () => false)).rejects.toThrow('no longer make it');
});
