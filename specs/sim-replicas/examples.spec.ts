import { readdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from '@playwright/test';
import { type Project, ROOT, test } from '../support/runner.js';

const BRIEFLY = { FAULTS_SEED: '1', FAULTS_RUNS: '12' };

function link(project: Project, ...libraries: string[]) {
  for (const name of libraries) symlinkSync(join(ROOT, 'node_modules', name), project.path('node_modules', name));
  return project;
}

const withYjs = (project: Project) => link(project, 'yjs', 'y-websocket', '@y').copyExample('sim-y-websocket');

test('the examples pass, with the libraries loaded by a TypeScript project', async ({ project }) => {
  const { code, output } = await link(withYjs(project), 'express')
    .copyExample('sim-outbox')
    .test(['--workers=1'], BRIEFLY);
  expect(output).toContain('3 passed');
  expect(output).not.toContain('Warning');
  expect(code).toBe(0);
});

test('a library that is loaded too early, or that joins the clients, is named', async ({ project }) => {
  const spec = withYjs(project).stripTypes().read('y-websocket.spec.js').replace('test.sim', 'test');
  project.write({
    'y-websocket.spec.js': spec.replace('disableBc: true', ''),
    'z-early.spec.js': `if (process.env.TEST_WORKER_INDEX === '1') await import('yjs');\n${spec}`,
  });
  const { output } = await project.test(['--workers=1'], BRIEFLY);
  expect(output).toMatch(
    /client 1 used a BroadcastChannel that client 0 made, in the library "lib0"\.\n.*broadcastchannel/,
  );
  expect(output).toMatch(/drew real random bytes, in the library "lib0"\.\n.*random\.js[^]*await import/);
});

test('a counterexample is shrunk in retries, and replays byte for byte in a new process', async ({ project }) => {
  // It keeps no edit through a reload, so it must not claim to.
  const correct = withYjs(project).stripTypes().read('y-websocket.spec.js');
  const mistaken = correct.replace('read:', 'durable: true, read:');
  project.write({ 'y-websocket.spec.js': mistaken });
  const { output, tests } = await project.test(['--workers=1'], { FAULTS_SEED: '1' });
  expect(tests[0].results).toHaveLength(3);
  expect(output).toMatch(/noLostEdit.*2\. client \d: /s);
  const file = /FAULTS_REPLAY=(\S+)/.exec(output)[1];
  expect(readdirSync(project.path(dirname(file)))).toContain('timeline.html');
  const trace = project.read(join(dirname(file), 'trace.jsonl'));
  project.write({ 'kept.json': project.read(file), [join(dirname(file), 'trace.jsonl')]: '' });

  // As a plain test, the replay fails in one attempt and not in three.
  project.write({ 'y-websocket.spec.js': mistaken.replace('test.sim(', 'test(') });
  const again = await project.test(['--workers=1'], { FAULTS_REPLAY: 'kept.json' });
  expect(project.read(/\S+trace\.jsonl/.exec(again.output)[0])).toBe(trace);
  project.write({ 'y-websocket.spec.js': correct });
  expect((await project.test(['--workers=1'], { FAULTS_REPLAY: 'kept.json' })).code).toBe(0);
});
