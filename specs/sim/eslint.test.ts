import { readFileSync, readdirSync } from 'node:fs';
import { expect, test } from '@playwright/test';
import { Linter } from 'eslint';
import config from 'playwright-faults/eslint';

const complaintsAbout = (code) => new Linter().verify(code, config).map(({ message }) => message);

test('bans clocks, randomness, timers and I/O, and says what to use', () => {
  const banned = {
    'ctx.now()': ['Date.now()', 'new Date()', 'Date()', 'performance.now()', 'const { now } = Date'],
    'ctx.random()': ['Math.random()', 'crypto.randomUUID()'],
    'ctx.setTimer()': ['setTimeout(f)', 'setInterval(f)', 'queueMicrotask(f)'],
    'ctx.send()': [
      'fetch(url)',
      'import fs from "fs"',
      'import "node:fs/promises"',
      'import(name)',
      'process.hrtime()',
    ],
    synchronous: ['async function f() {}', 'Promise.resolve()'],
    'between machines': ['2 ** x', 'x **= 2', 'Math.pow(2, x)', 'a.localeCompare(b)'],
  };
  for (const [advice, samples] of Object.entries(banned)) {
    for (const code of samples) expect(complaintsAbout(code), code).toEqual([expect.stringContaining(advice)]);
  }
  const allowed =
    'import "node:assert"; const process = new Date(ctx.now()); f(process, Math.floor(ctx.random() * 2));';
  expect(complaintsAbout(allowed)).toEqual([]);
});

test('the protocols are held to it', () => {
  const folder = new URL('../../dist/protocols/', import.meta.url);
  const files = readdirSync(folder).filter((name) => name.endsWith('.js'));
  expect(files).toContain('raft.js');
  for (const file of files) expect(complaintsAbout(readFileSync(new URL(file, folder), 'utf8')), file).toEqual([]);
});
