// The example on the AI SDK: its planted mistakes, and its correct form. PROOF_SHARE=0.1 does a tenth of the runs.
import { actions, always, chatWith, invariants, test } from '../../examples/ai-chat/chat.js';
import { seconds } from '../../src/base/words.js';
import { timedSearch } from '../support/timed-search.js';
import { gate } from './gate.js';
import { chosenSeeds } from './published-bug.js';
import { shareOf } from './share.js';

const SEEDS = chosenSeeds([1, 2, 3]);
const RUNS = shareOf(500);
const inMidAnswer = (mistake: string) => ({ ...chatWith(mistake), actions, always, invariants });
const onLongAnswer = (mistake: string) => ({ ...chatWith(mistake, 'Tell me in detail.'), maxTaskMs: 150 });

const MISTAKES = [
  { name: 'stop-goes-on', check: 'always:stopMeansStop', options: inMidAnswer },
  { name: 'two-answers', check: 'invariant:oneAnswerEach', options: inMidAnswer },
  { name: 'raw-markdown', check: 'always:noRawMarkdown', options: inMidAnswer },
  { name: 'slow-renderer', check: 'responsive', options: onLongAnswer },
];

for (const { name, check, options } of MISTAKES) {
  test(`the mistake ${name}`, async ({ tap }) => {
    const results = [];
    for (const seed of SEEDS) results.push(await timedSearch(tap, { ...options(name), seed }));
    const found = results.filter(({ counterexample }) => counterexample?.failure.check === check);
    const most = (figure: (result: (typeof found)[number]) => number) => Math.max(0, ...found.map(figure));
    const steps = most(({ counterexample }) => counterexample!.plan.steps.length);
    await gate({
      name: `the mistake ${name}`,
      target: `${check} on each seed`,
      measured: `${found.length} of ${SEEDS.length}; within ${seconds(most(({ firstMs }) => firstMs))}; ${steps} step(s) after ${seconds(most(({ totalMs }) => totalMs))}`,
      passed: found.length === SEEDS.length,
    });
  });
}

const reload = { sameResult: true, run: (page: any) => page.reload() };
const CORRECT = [
  { name: 'with every action on', runs: RUNS, options: inMidAnswer('none') },
  { name: 'on a long answer', runs: RUNS / 20, options: onLongAnswer('none') },
  {
    name: 'live, with a reload too',
    runs: RUNS / 10,
    options: { ...inMidAnswer('none'), live: true, actions: { reload, ...actions } },
  },
];

for (const { name, runs, options } of CORRECT) {
  test(`the correct form, ${name}`, async ({ tap }) => {
    const result = await tap.search({ ...options, seed: 1, runs: Math.ceil(runs) });
    const { counterexample } = result;
    await gate({
      name: `the correct form, ${name}`,
      target: `passes ${Math.ceil(runs)} runs`,
      measured: counterexample
        ? `${counterexample.failure.message} ${JSON.stringify(counterexample.plan.steps)}`
        : `passed ${result.runs} runs with ${result.actions} actions`,
      passed: !counterexample,
    });
  });
}
