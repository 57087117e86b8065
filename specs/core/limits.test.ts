import { expect } from 'playwright-faults';
import { searchPlans } from '../../src/search/campaign.js';
import { resolveSettings } from '../../src/search/settings.js';
import { toyDriver } from '../support/toy-driver.mjs';
import { onStoppedClock, printedBy, test } from './support.js';

const NOTHING = { faults: {}, actions: {}, missing: [], lines: [], warnings: [] };

/** A driver whose every run takes 5 s. `lacks` gives its coverage after so many runs. */
function slow(clock: { ms: number }, lacks: (runs: number) => object | false, rehearsalMs = 5000) {
  let runs = 0;
  return {
    rehearse: async () => void (clock.ms += rehearsalMs),
    judge: () => void (runs++, (clock.ms += 5000)),
    coverage: () => ({ ...NOTHING, ...lacks(runs) }),
  };
}

/** Each run's two deadlines, in seconds from the start of the search, and what progress said was missing. */
function timesOf(campaign: object, lacks: Parameters<typeof slow>[1], rehearsalMs?: number) {
  return onStoppedClock(async (clock) => {
    const driver = toyDriver(slow(clock, lacks, rehearsalMs));
    const told: unknown[] = [];
    const settings = resolveSettings(campaign, {}, 1, {});
    await searchPlans(driver, settings, { index: 0, of: 1 }, (_, missing) => told.push(missing?.join()));
    const deadlines = driver.history.map(({ deadline, lastDeadline }) =>
      [deadline, lastDeadline].map((time) => (time - clock.start) / 1000).join('/'),
    );
    return { deadlines, told };
  });
}

test('with no limit, a campaign takes 20 s, and goes on while something is missing', async () => {
  expect((await timesOf({}, () => false)).deadlines).toEqual(['20/25', '20/25', '20/25']);
  expect(await timesOf({}, (runs) => runs < 5 && { missing: ['x'] })).toEqual({
    deadlines: ['35/35', '40/40', '45/45', '50/50', '55/55'],
    told: [undefined, undefined, undefined, 'x', 'x'],
  });
});

test('the coverage is made once for each plan', async () => {
  const askedAfter: number[] = [];
  await timesOf({}, (runs) => (askedAfter.push(runs), runs < 5 && { missing: ['x'] }));
  // The last is for the result.
  expect(askedAfter).toEqual([0, 1, 2, 3, 4, 5, 5]);
});

test('a budget includes the run without faults, unless the campaign would then prove nothing', async () => {
  const deadlines = async (lacks: Parameters<typeof slow>[1], rehearsalMs: number) =>
    (await timesOf({ budgetMs: 15_000 }, lacks, rehearsalMs)).deadlines;
  expect(await deadlines(() => ({ missing: ['x'] }), 5000)).toEqual(['15/20', '15/20']);
  expect(await deadlines(() => false, 60_000)).toEqual(['15/75']);
  expect(await deadlines((runs) => runs < 2 && { untested: 'no fault' }, 60_000)).toHaveLength(2);
  expect(await deadlines(() => ({ untested: 'no fault' }), 60_000)).toHaveLength(3);
  expect(await deadlines(() => ({ vacuous: 'never true' }), 60_000)).toHaveLength(3);
});

const UNMET = { faults: { cut: 0, hold: 2 }, missing: ['cut never fired'], unmet: 'cut never fired. Turn it off.' };

test('after 5 minutes, a fault that never fired fails `fuzz`, and is a warning of `search`', ({ toy }) =>
  onStoppedClock(async (clock) => {
    const options = { seed: 1, ...slow(clock, () => UNMET) };
    await expect(toy.fuzz(options)).rejects.toThrow('(seed 1) proved too little: cut never fired. Turn it off.');
    expect(clock.ms).toBe(300_000);
    const { result, printed } = await printedBy(() => toy.search(options));
    expect(printed).toContain('Warning: The search proved too little: cut');
    expect(result).toMatchObject({ runs: 59, counterexample: null, counterexamples: [] });
    expect(result.coverage).toEqual({ complete: false, faults: UNMET.faults, actions: {}, missing: UNMET.missing });
  }));

test('other gaps, and any gap under a limit of the user, leave a pass that says it is incomplete', ({ toy }, info) =>
  onStoppedClock(async (clock) => {
    const { printed } = await printedBy(async () => {
      await toy.fuzz(slow(clock, () => ({ missing: ['a never raced with b'] })));
      await toy.fuzz({ budgetMs: 400_000, ...slow(clock, () => UNMET) });
      await toy.fuzz(slow(clock, () => false));
    });
    const gaps = ['a never raced with b', 'cut never fired'];
    expect(printed.match(/(?<=Coverage: ).*/g)).toEqual([...gaps.map((gap) => `incomplete. ${gap}`), 'complete']);
    expect(info.annotations.filter(({ type }) => type === 'incomplete coverage')).toMatchObject(
      gaps.map((description) => ({ description })),
    );
  }));

test('shrinking a finding does not count against the budget', ({ toy }) =>
  onStoppedClock(async (clock) => {
    let runs = 0;
    function judge(_: unknown, { purpose }: any) {
      clock.ms += 1000;
      return (purpose !== 'search' || ++runs === 1) && 'bug';
    }
    const result = await toy.search({ budgetMs: 4000, maxFindings: 2, judge });
    expect([result.runs, result.counterexamples.length]).toEqual([4, 1]);
  }));
