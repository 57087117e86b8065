import { expect } from '@playwright/test';
import { transform } from 'esbuild';
import { replaceIn } from '../support/example-server.js';
import { test } from '../support/runner.js';
import { CORRECT_APPS } from './correct-apps.js';
import { DEEPER_MUTANTS, EASY_MUTANTS, inLog, servedAs } from './mutants.js';

test('every mutant and variant still fits its example, and parses', async ({ project }) => {
  expect([EASY_MUTANTS.length, DEEPER_MUTANTS.length]).toEqual([20, 10]);
  const all = [...EASY_MUTANTS, ...DEEPER_MUTANTS].map(servedAs);
  for (const { example, replacements = [] } of [...all, ...CORRECT_APPS.map(({ served }) => served)]) {
    replaceIn(project.copyExample(example), replacements);
    for (const { file } of replacements) await transform(project.read(file), { sourcefile: file });
  }
});

test('a replacement fails if its text is gone, or is there twice', ({ project }) => {
  project.copyExample('counter');
  expect(() => replaceIn(project, [inLog('no such text', '')])).toThrow('log.mjs has this text 0 times');
  expect(() => replaceIn(project, [inLog('this.#applied', '')])).toThrow('log.mjs has this text 2 times');
});
