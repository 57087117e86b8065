import { readdirSync } from 'node:fs';
import { expect } from '@playwright/test';
import { test } from '../support/runner.js';

test('the chat example explains its split character, and the plan replays until it is fixed', async ({ project }) => {
  project.copyExample('chat');
  // Each attempt, and each replay, waits out the grace period several times.
  project.write({ 'chat.spec.ts': project.read('chat.spec.ts').replace('run: ask,', 'graceMs: 200, run: ask,') });
  const found = await project.stripTypes().test(['-g', 'splits it']);
  expect(found.code).toBe(1);
  expect(found.output).toMatch(
    /1\. A chunk ends at byte \d+ \(event \d+\), inside ".+": «.*\\x[c-f].(\\x..)*» \| «\\x/,
  );
  expect(found.output).toMatch(/\+ .*\uFFFD/);

  const folder = `faults-report/counterexamples/${readdirSync(project.path('faults-report/counterexamples'))[0]}`;
  const trace = project
    .read(`${folder}/trace.jsonl`)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const types = new Set(trace.slice(1).map(({ type }) => type));
  expect(types).toEqual(new Set(['action', 'send', 'deliver', 'fault', 'state', 'violation', 'screenshot']));

  project.write({ 'kept.json': project.read(`${folder}/counterexample.json`) });
  const fixed = await project.test(['-g', 'splits it'], { FAULTS_REPLAY: 'kept.json', MISTAKE: 'none' });
  expect(fixed).toMatchObject({ code: 0, output: expect.stringContaining('passed 5 replays') });
});
