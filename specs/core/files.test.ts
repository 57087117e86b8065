import { expect, test } from '@playwright/test';
import { writeWhole } from '../../src/base/files.js';

test('a write that fails names its file and its cause', ({}, testInfo) => {
  const file = testInfo.outputPath('a-file');
  writeWhole(file, 'not a folder');
  expect(() => writeWhole(`${file}/counterexample.json`, '{}')).toThrow(
    /Cannot write .*counterexample\.json: E(EXIST|NOTDIR)/,
  );
});
