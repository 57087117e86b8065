// `ignore`, and the runs that prove nothing.
import { expect, test } from '@playwright/test';
import { CHECKPOINT, act, add, fault, hold, offline } from '../support/plans.js';
import { Client } from './support/client.js';
import { ADD, FORM } from './support/data.js';
import { replay, run, search } from './support/memory.js';
import { AppliesAgain, DropsResent } from './support/server.js';

test('a known error on every load neither ends the runs nor hides a new one', async () => {
  class Noisy extends Client {
    noise = setTimeout(() => JSON.parse('known'));
  }
  class ThrowsOnClose extends Noisy {
    override onClose() {
      super.onClose();
      throw new TypeError('socket closed');
    }
  }
  const ignore = ({ message }: any) => message.includes('known');
  const passed = await search({ Client: Noisy, ignore });
  expect(passed.check).toBe('pass');
  expect(passed.totals.steps).toBeGreaterThan(3);
  expect((await search({ Client: ThrowsOnClose, ignore })).message).toContain('TypeError: socket');
});

test('an ignored failure concerns its own tokens only, and the run goes on', async () => {
  const app = { ...FORM, Server: DropsResent, ignore: ({ actions }: any) => actions.includes('setTitle') };
  const losing = (action: string) => [offline(0), act(action, 0)];
  expect(await run(app, [...losing('setTitle'), CHECKPOINT, act('setOwner', 1)])).toMatchObject({
    check: 'pass',
    steps: 3,
  });
  expect((await run(app, [...losing('setTitle'), act('setOwner', 0)])).message).toContain('"pig002" is lost');
  expect((await run(app, [...losing('setTitle'), CHECKPOINT, ...losing('setOwner')])).failure.actions).toEqual([
    'setOwner',
  ]);
});

test('an ignored invariant hides no other check', async () => {
  const known = { invariants: { never: () => false }, ignore: ({ check }: any) => check === 'invariant:never' };
  const { check, coverage } = await search(known);
  expect(check).toBe('pass');
  expect(coverage.warnings).toContain('2 runs ignored: invariant:never');
  expect((await search({ ...known, Server: AppliesAgain }, { runs: 3 })).check).toBe('noDuplicateEdit');
});

test('a campaign in which no fault fired has proved nothing, unless none was on', async () => {
  expect((await search({ faults: ['resend'] })).coverage.untested).toContain('no fault fired, though resend was on');
  expect((await search({ faults: [] })).coverage.untested).toBeUndefined();
  expect((await search({})).coverage.untested).toBeUndefined();
});

test('a plan whose own actions are broken does not pass, even if another works', async () => {
  const broken = { run: () => Promise.reject(new Error('No such button')) };
  const inconclusive = { check: 'inconclusive', reason: expect.stringContaining('No such button') };
  expect(await replay({ actions: { add: broken } }, [add(0)])).toMatchObject(inconclusive);
  expect(await replay({ actions: { add: ADD, rename: broken } }, [act('rename', 0)])).toMatchObject(inconclusive);
});

test('a plan names its steps that had no effect', async () => {
  const actions = { add: ADD, never: { ...ADD, when: () => false } };
  const steps = [fault('resend', 0), hold(1, 'up'), add(1), act('never', 0)];
  expect(await run({ actions }, steps)).toMatchObject({ check: 'pass', unfired: [0, 3] });
});
