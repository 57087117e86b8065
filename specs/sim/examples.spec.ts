import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { ROOT, test } from '../support/runner.js';
import { TALLY } from '../support/tally-spec.js';

test('the ping and Yjs examples pass', async ({ project }) => {
  symlinkSync(join(ROOT, 'node_modules/yjs'), project.path('node_modules/yjs'));
  const { code, output } = await project
    .copyExample('sim-ping')
    .copyExample('sim-yjs')
    .stripTypes()
    .test(['--workers=1'], { FAULTS_SEED: '1', FAULTS_RUNS: '40' });
  expect(output).toContain('4 passed');
  expect(code).toBe(0);
});

test('demo sim tells what happened, and writes its trace', async ({ project }) => {
  const { code, output } = await project.command(['demo', 'sim'], { FAULTS_RUNS: '50', FAULTS_SEED: '1' });
  expect(output).toMatch(
    /node 1 is elected.*splits into.*node 3 is elected.*node 3 crashes.*is elected.*node 3 restarts/s,
  );
  expect(output).toContain('All five nodes applied x=1, x=3, x=4.');
  expect(existsSync(/trace\.jsonl: (.*)/.exec(output)[1])).toBe(true);
  expect(project.read(/Timeline: (.*)\n$/.exec(output)[1])).toContain('Raft through a partition and a crash');
  expect(existsSync(project.path('faults-demo/sim/playwright-report/index.html'))).toBe(true);
  expect(code).toBe(0);
});

test('test.sim shrinks in retries, and its counterexample replays: red, and green once fixed', async ({ project }) => {
  const { output, tests } = await project.write({ 'tally.spec.js': TALLY.mistaken }).test();
  expect(tests[0].results).toHaveLength(3);
  expect(output).toMatch(/1\. At 0 ms, "vote" from node \d to node \d arrives twice, 1 ms apart\./);
  const env = { FAULTS_REPLAY: /FAULTS_REPLAY=(\S+)/.exec(output)[1] };
  project.write({ 'kept.json': project.read(env.FAULTS_REPLAY) });
  expect((await project.test([], { FAULTS_REPLAY: 'kept.json' })).output).toContain('invariant:once');
  project.write({ 'tally.spec.js': TALLY.correct });
  expect((await project.test([], { FAULTS_REPLAY: 'kept.json' })).code).toBe(0);
});
