// Ten minutes of `sim.replicas` on the newest release of each library. PROOF_SHARE=0.1 takes one. Hocuspocus needs Node 22.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { type Counterexample, test } from 'playwright-faults';
import { APPS } from '../real-bugs/newest/apps/index.js';
import { gate } from './gate.js';
import { installLibraries } from './published-bug.js';
import { shareOf } from './share.js';

const FOLDER = fileURLToPath(new URL('../real-bugs/newest', import.meta.url));
const BUDGET_MS = 600_000;
// So many that the budget ends the search.
const MAX_FINDINGS = 50;

const endsConnection = ({ plan }: Counterexample) =>
  plan.steps.some(({ kind }: any) =>
    ['cut', 'offline', 'outage', 'slowConnect', 'serverRestart', 'timePasses'].includes(kind),
  );
const isOutOfSync = (found: Counterexample) =>
  !['noPageError', 'noConnectionLeak'].includes(found.failure.check) && endsConnection(found);

/** For each app, the plain scripts that show a bug of its library, and the findings that each stands for. */
const CONFIRMED: Record<string, Record<string, (found: Counterexample) => boolean>> = {
  tinybase: { 'tinybase-deaf': isOutOfSync },
  'tinybase-channel': { 'tinybase-late-row': isOutOfSync },
  'automerge-repo': {
    'automerge-lost-message': isOutOfSync,
    'automerge-reset': ({ failure }) => failure.message.includes('ECONNRESET'),
    'automerge-leak': ({ failure }) => failure.check === 'noConnectionLeak',
  },
};

test.describe.configure({ mode: 'parallel' });
test.beforeAll(() => installLibraries(FOLDER));

const showsBug = (script: string) =>
  spawnSync(process.execPath, [`confirm/${script}.js`], { cwd: FOLDER, stdio: 'inherit' }).status === 0;

for (const [name, app] of Object.entries<any>(APPS)) {
  test(name, async ({ sim }) => {
    const campaign = { seed: 1, budgetMs: shareOf(BUDGET_MS), maxFindings: MAX_FINDINGS };
    const { counterexamples, runs } = await sim.replicas.search({ ...app, ...campaign });
    for (const { failure, plan } of counterexamples) console.log(name, failure, JSON.stringify(plan.steps));
    const confirmed = Object.entries(CONFIRMED[name] ?? {}).filter(([script]) => showsBug(script));
    const others = counterexamples.filter((found) => !confirmed.some(([, standsFor]) => standsFor(found)));
    await gate({
      name,
      target: 'no finding that a plain script does not confirm',
      measured: `${counterexamples.length} findings in ${runs} runs, ${others.length} of them not confirmed`,
      passed: others.length === 0,
    });
  });
}
