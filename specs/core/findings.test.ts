import { expect } from 'playwright-faults';
import { printedBy, test } from './support.js';

type Bugs = Record<string, string>;

/**
 * A driver whose plans are words, with a step for each letter. A bug is the letters that it needs, and its check. Its
 * failure names those as its actions, and any `x` too. A run goes past what `ignore` knows, as one of `replicas` does.
 */
function letters(bugs: Bugs, plans: string[], rehearsed = '') {
  const shrunk: string[] = [];
  const avoided: string[] = [];
  async function run(plan: { steps: string[] }, { ignore, purpose }: any) {
    const work = { steps: plan.steps.length, actions: 0 };
    if (purpose === 'shrink') shrunk.push(...plan.steps);
    for (const [needs, check] of Object.entries(bugs)) {
      if (!needs.split('').every((letter) => plan.steps.includes(letter))) continue;
      const actions = plan.steps.filter((letter) => `${needs}x`.includes(letter));
      const failure = { check, message: 'no', actions, faults: [] };
      if (!(await ignore(failure))) return { verdict: 'fail', ...work, plan, failure };
    }
    return { verdict: 'pass', ...work };
  }
  const options = {
    runs: plans.length,
    maxFindings: 9,
    run,
    rehearse: async (given: object) => {
      const outcome = await run({ steps: rehearsed.split('') }, given);
      return outcome.verdict === 'fail' ? outcome : undefined;
    },
    generate: (_: unknown, index: number) => ({ steps: plans[index].split('') }),
    avoid: ({ plan }: any) => avoided.push(plan.steps.join('')),
  };
  return { options, shrunk, avoided };
}

const told = ({ counterexamples }: any) =>
  counterexamples.map(({ failure, plan }: any) => `${failure.check} ${plan.steps.join('')}`);

test('findings differ in check or actions, and the driver is told of each that the search goes past', async ({
  toy,
}) => {
  const { options, avoided } = letters({ a: 'lost', b: 'lost', cd: 'doubled', e: 'lost' }, [
    '1a',
    'a2',
    'b3',
    'd4c',
    'e',
  ]);
  const result = await toy.search({ ...options, maxFindings: 3 });
  expect(told(result)).toEqual(['lost a', 'lost b', 'doubled dc']);
  expect([result.counterexample, result.runs, avoided]).toEqual([result.counterexamples[0], 4, ['a', 'b']]);
  expect(told(await toy.search({ ...options, maxFindings: 1 }))).toEqual(['lost a']);
  const sameAction = (name: string) => name.replace('b', 'a');
  expect(told(await toy.search({ ...options, sameAction }))).toEqual(['lost a', 'doubled dc', 'lost e']);
});

test('a bug met again costs no shrinking, and in a larger form only once', async ({ toy }) => {
  const { options, shrunk } = letters({ a: 'lost' }, ['a1', 'a2', 'xa3', 'ax4']);
  expect(told(await toy.search(options))).toEqual(['lost a']);
  expect(shrunk.filter((letter) => '24'.includes(letter))).toEqual([]);
  expect(shrunk).toContain('3');
});

test('a new bug does not shrink into a known one that is in the same plan', async ({ toy }) => {
  const { options } = letters({ a: 'lost', b: 'lost', ac: 'doubled' }, ['a', 'ab', 'ac']);
  expect(told(await toy.search(options))).toEqual(['lost a', 'lost b', 'doubled ac']);
});

test('the search goes past a failure without faults only if that run can', async ({ toy }) => {
  const { options } = letters({ a: 'thrown', b: 'lost' }, ['ab'], 'xa');
  expect(told(await toy.search(options))).toEqual(['thrown a', 'lost b']);
  const stuck = await toy.search({ ...options, rehearse: () => options.rehearse({ ignore: () => false }) });
  expect([told(stuck), stuck.runs, stuck.coverage.complete]).toEqual([['thrown a'], 0, false]);
});

test('an error in the search for more loses no finding', async ({ toy }) => {
  const { options } = letters({ a: 'lost', b: 'doubled' }, ['a', 'b']);
  const { result, printed } = await printedBy(() => toy.fuzz({ ...options, runs: 3 }).catch((error: Error) => error));
  expect(result.message).toMatch(/^2 distinct counterexamples\n\n {2}1\. lost: no\n {2}2\. doubled: no\n/);
  expect(printed).toContain('the search broke off');
});
