import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { readCounterexample } from '../format/counterexample.js';
import { SetupError } from '../format/errors.js';
import { prettyJson, writeWhole } from '../format/files.js';
import { regressionsFolder } from '../search/regressions.js';
import { nameFor } from '../search/report-folder.js';

export function keep(file: string): void {
  const counterexample = readCounterexample(file);
  const { test, plan } = counterexample;
  const spec = [process.cwd(), ...foldersAbove(resolve(file))]
    .map((folder) => join(folder, test.file))
    .find(existsSync);
  if (!spec || isAbsolute(test.file)) {
    throw new SetupError(
      `${file} came from ${test.file}, which is not here. Run this in the folder of your Playwright config.`,
    );
  }
  const kept = join(regressionsFolder(spec), `${nameFor(test, plan)}.json`);
  writeWhole(kept, prettyJson(counterexample));
  console.log(
    `Kept as ${relative(process.cwd(), kept)}. Commit it: it now replays before each search of "${test.titlePath.join(' › ')}".`,
  );
}

function foldersAbove(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...foldersAbove(parent)];
}
