import { relative, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { FullConfig, Suite } from '@playwright/test/reporter';
import { keptFor, specFileOf } from '../src/search/regressions.js';
import { withoutPartSuffix } from '../src/search/settings.js';

// Playwright does not tell a reporter of the filters on its command line.
const FILTERING_ARGUMENT = /^(?:-g|-G|--grep|--last-failed|--test-list)|:\d+$/;

/** A warning for each kept regression that no test would replay, as after a test was renamed. */
export function orphanWarnings(config: FullConfig, suite: Suite): string[] {
  if (isFiltered(config)) return [];
  const titlesBySpec = new Map<string, string[][]>();
  for (const test of suite.allTests()) {
    const [, , loaded = '', ...groups] = test.titlePath().slice(0, -1);
    const spec = specFileOf(resolve(config.rootDir, loaded), test.location.file);
    if (!titlesBySpec.has(spec)) titlesBySpec.set(spec, []);
    titlesBySpec.get(spec)!.push([...groups, withoutPartSuffix(test.title)]);
  }
  return [...titlesBySpec].flatMap(([spec, titles]) =>
    keptFor(spec)
      .filter(({ counterexample: { test } }) => !titles.some((each) => isDeepStrictEqual(each, test.titlePath)))
      .map(
        ({ file, counterexample: { test } }) =>
          `${relative('.', file)} is not replayed: this run has no test "${test.titlePath.join(' › ')}". Unless \`.only\` left it out, change test.titlePath in that file.`,
      ),
  );
}

function isFiltered({ shard, projects }: FullConfig): boolean {
  const greps = projects.some(({ grep, grepInvert }) => grepInvert || String(grep) !== '/.*/');
  return !!shard || greps || process.argv.some((argument) => FILTERING_ARGUMENT.test(argument));
}
