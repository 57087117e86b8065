import { chmodSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect } from '@playwright/test';
import { test } from '../support/runner.js';
import { lostEdit, traceOf } from './traces.js';

const COUNTEREXAMPLE = JSON.stringify({ format: 'playwright-faults/counterexample', version: 1 }, null, 2);

test('view finds the trace of a counterexample, and with no terminal prints where the page is', async ({ project }) => {
  project.write({ 'found/counterexample.json': COUNTEREXAMPLE, 'found/trace.jsonl': lostEdit() });
  const written = await project.command(['view', 'found/counterexample.json', '--out', 'pages/a.html']);
  expect(written).toEqual({ code: 0, output: 'Wrote pages/a.html\n' });
  expect(project.read('pages/a.html')).toContain('notes converge');

  const { output } = await project.command(['view', 'found']);
  const page = /^Timeline: (.*)\n$/.exec(output)![1];
  expect(readFileSync(page, 'utf8')).toBe(project.read('pages/a.html'));
  rmSync(dirname(page), { recursive: true });
});

test('view warns of a trace that is cut off inside a character', async ({ project }) => {
  const bytes = Buffer.from(traceOf([{ t: 0, type: 'log', text: '😀' }]));
  writeFileSync(project.path('torn.jsonl'), bytes.subarray(0, bytes.indexOf('😀') + 2));
  const { code, output } = await project.command(['view', 'torn.jsonl', '--out', 'a.html']);
  expect(output).toContain('warning: torn.jsonl, line 2, is cut off');
  expect(code).toBe(0);
});

test('view names what is wrong, and writes nothing', async ({ project }) => {
  project.write({ 'alone.json': COUNTEREXAMPLE, 'good.jsonl': lostEdit(), 'bad.jsonl': `${traceOf([])}oops\n` });
  project.write({ 'new/newer.json': COUNTEREXAMPLE.replace('1', '9'), 'new/trace.jsonl': lostEdit() });
  const cases = [
    ['new/newer.json', 'a.html', 'new/newer.json is a version 9 counterexample'],
    ['missing.jsonl', 'a.html', 'Cannot read missing.jsonl'],
    ['alone.json', 'a.html', 'alone.json is a counterexample with no trace.jsonl beside it'],
    ['bad.jsonl', 'a.html', 'bad.jsonl, line 2, is not valid JSON'],
    ['good.jsonl', './good.jsonl', '--out needs the name of a file other than'],
  ];
  for (const [file, out, message] of cases) {
    expect(await project.command(['view', file, '--out', out])).toEqual({
      code: 1,
      output: expect.stringContaining(`error: ${message}`),
    });
  }
  expect(existsSync(project.path('a.html'))).toBe(false);
  expect(project.read('good.jsonl')).toBe(lostEdit());
});

test('in a terminal with a display, view gives the page to the desktop', async ({ project }) => {
  test.skip(process.platform !== 'linux', 'the desktop is mocked by what xdg-open calls');
  const mocks = { 'bin/xdg-mime': '#!/bin/sh\n', 'bin/run-mailcap': '#!/bin/sh\necho "$2" > opened\n' };
  project.write({ ...mocks, 'trace.jsonl': lostEdit(), 'terminal.cjs': 'process.stdout.isTTY = true;' });
  for (const name of Object.keys(mocks)) chmodSync(project.path(name), 0o755);
  const { output } = await project.command(['view', 'trace.jsonl'], {
    NODE_OPTIONS: '--require ./terminal.cjs',
    DISPLAY: 'none',
    XDG_CURRENT_DESKTOP: 'X-Generic',
    PATH: `${project.path('bin')}:${process.env.PATH}`,
    TMPDIR: project.folder,
  });
  const page = /^Timeline: (.*)/.exec(output)![1];
  await expect.poll(() => existsSync(project.path('opened')) && project.read('opened')).toBe(`${page}\n`);
});
