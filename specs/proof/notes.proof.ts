// examples/notes with each of its bindings. PROOF_SHARE=0.1 does a tenth of the seeds and runs.
import { readdirSync } from 'node:fs';
import { seconds } from '../../src/base/words.js';
import { seedFor } from '../../src/search/dice.js';
import { defaultSeed } from '../../src/search/settings.js';
import { NOTES } from '../mutants/correct-apps.js';
import { describeAlarm, outlineOf, test, withServer } from '../mutants/support.js';
import { startExample } from '../support/example-server.js';
import { freePort } from '../support/loopback.js';
import { timesFailed } from '../support/replays.js';
import { test as runnerTest } from '../support/runner.js';
import { gate } from './gate.js';
import { shareOf } from './share.js';

const SEEDS = shareOf(10);
const MAX_STEPS = 4;
const REPLAYS = 10;
// Most plans are kept short: every run ends with all the checks, so those are tested most often.
const CORRECT_CAMPAIGNS = [
  { runs: shareOf(190), maxSteps: 30 },
  { runs: shareOf(10), maxSteps: undefined },
];
// As in examples/notes/notes.spec.ts.
const OPTIONS = { ...NOTES.options, graceMs: 300 };

test.describe.configure({ mode: 'parallel' });

withServer({ example: 'notes' }, () =>
  test('the mistaken binding is found', async ({ hunt, replay }) => {
    const correct = await startExample('notes', NOTES.served);
    const rows: (string | number)[][] = [];
    let good = 0;
    try {
      for (let index = 0; index < SEEDS; index++) {
        const seed = seedFor(defaultSeed(), index);
        const { counterexample: found, firstMs } = await hunt({ ...OPTIONS, seed });
        if (!found) {
          rows.push([seed, 'not found', '', '', '']);
          continue;
        }
        const failed = timesFailed(found, await replay(OPTIONS, found, REPLAYS));
        const [onCorrect] = await replay(OPTIONS, found, 1, correct.origin);
        rows.push([seed, seconds(firstMs), outlineOf(found), `${failed} of ${REPLAYS}`, onCorrect!]);
        if (found.plan.steps.length <= MAX_STEPS && failed === REPLAYS && onCorrect === 'pass') good++;
      }
    } finally {
      await correct.close();
    }
    await gate({
      name: `Found, shrunk to at most ${MAX_STEPS} steps, failing ${REPLAYS} of ${REPLAYS} replays, and passing on the correct binding`,
      target: `${SEEDS} of ${SEEDS} seeds`,
      measured: `${good} of ${SEEDS} seeds`,
      passed: good === SEEDS,
      table: [['Seed', 'Found after', 'Steps', 'Replays that fail', 'On the correct binding'], ...rows],
    });
  }),
);

runnerTest('the runner replays the file that it wrote', async ({ project }) => {
  const env = { PORT: await freePort() };
  const searched = await project.copyExample('notes').test([], env);
  const [folder] = readdirSync(project.path('faults-report/counterexamples'));
  project.write({ 'found.json': project.read(`faults-report/counterexamples/${folder}/counterexample.json`) });
  const mistaken = await project.test([], { ...env, FAULTS_REPLAY: 'found.json' });
  const correct = await project.test([], { ...env, FAULTS_REPLAY: 'found.json', BINDING: 'correct' });
  const codes = [searched, mistaken, correct].map(({ code }) => code).join(', ');
  await gate({
    name: 'Exit codes of the search, of its replay, and of its replay on the correct binding',
    target: '1, 1, 0',
    measured: codes,
    passed: codes === '1, 1, 0' && mistaken.output.includes(project.readJson('found.json').failure.check),
  });
});

withServer(NOTES.served, () =>
  test('the correct binding passes', async ({ hunt }) => {
    const results = [];
    for (const [index, campaign] of CORRECT_CAMPAIGNS.entries())
      results.push(await hunt({ ...NOTES.options, ...campaign, seed: seedFor(defaultSeed(), 'correct', index) }));
    const [planned, done] = [CORRECT_CAMPAIGNS, results].map((each) => each.reduce((sum, { runs }) => sum + runs, 0));
    const alarms = results.flatMap(({ counterexample: alarm }) => (alarm ? [describeAlarm(alarm)] : []));
    await gate({
      name: 'Failures of the correct binding, with the default faults and every text action',
      target: `0 in ${planned} runs`,
      measured: [`${alarms.length} in ${done} runs`, ...alarms].join('; '),
      passed: alarms.length === 0 && done === planned,
    });
  }),
);
