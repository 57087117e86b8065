import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { SetupError } from '../base/errors.js';
import { prettyJson, writeWhole } from '../base/files.js';
import { redactCounterexample } from '../format/counterexample-secrets.js';
import { type Counterexample, type Plan, readCounterexample } from '../format/counterexample.js';
import { parseTape, tapeText } from '../format/tape-file.js';
import { regressionsFolder } from '../search/regressions.js';
import { nameFor } from '../search/report-folder.js';
import { redactTape } from '../tap/tape/redact.js';

export function keep(file: string): void {
  const counterexample = withoutSecrets(readCounterexample(file), file);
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

/** The kept file is committed, and whatever wrote this one may have known fewer secrets. */
function withoutSecrets(counterexample: Counterexample, file: string): Counterexample {
  const withSafeTape = (plan: Plan & { tape?: unknown }): Plan & { tape?: unknown } =>
    typeof plan.tape === 'string'
      ? { ...plan, tape: tapeText(redactTape(parseTape(plan.tape, `The tape in ${file}`))) }
      : plan;
  const { plan, originalPlan, ...rest } = redactCounterexample(counterexample);
  return { ...rest, plan: withSafeTape(plan), originalPlan: originalPlan && withSafeTape(originalPlan) };
}

function foldersAbove(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...foldersAbove(parent)];
}
