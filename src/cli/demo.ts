import { spawnSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  rmSync,
  symlinkSync,
  unlinkSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { HarnessError, SetupError } from '../base/errors.js';
import { prettyJson, writeWhole } from '../base/files.js';
import { oneOf } from '../base/options.js';
import { playwrightCli } from '../search/playwright-cli.js';
import { obtainBrowser } from './obtain-browser.js';
import { openTimeline } from './open-timeline.js';

/** A demo's demo.json. */
interface Manifest {
  name: string;
  intro: string;
  needsBrowser: boolean;
  /** The demo succeeds by failing its test. */
  findsBug: boolean;
  outro?: string;
  opensTimeline?: boolean;
}

const DEMOS = fileURLToPath(new URL('../../demos', import.meta.url));

export async function demo(name: string): Promise<void> {
  oneOf(readdirSync(DEMOS))(name, 'The demo');
  const manifest = JSON.parse(readFileSync(join(DEMOS, name, 'demo.json'), 'utf8')) as Manifest;
  const folder = join('faults-demo', name);
  const isNew = !existsSync(folder);
  // Files that are there already may hold the user's changes.
  cpSync(join(DEMOS, name), folder, { recursive: true, force: false });
  // The demos are ES modules, whatever the project around them is.
  if (isNew) writeWhole(join(folder, 'package.json'), prettyJson({ private: true, type: 'module' }));
  linkMissingPackages(folder);
  const browser = manifest.needsBrowser ? obtainBrowser() : undefined;
  if (browser && isNew) rememberBrowser(join(folder, 'playwright.config.ts'), browser);

  console.log(`${manifest.intro}\nThe demo is in ${folder}${isNew ? '' : ', as you left it'}: read it, and change it.`);
  const summaryFile = resolve(folder, 'faults-report/summary.json');
  // The demo shows a search, and not the replay of its last failure.
  rmSync(dirname(summaryFile), { recursive: true, force: true });
  // By default Playwright writes beside the nearest package.json, over the user's own results and report.
  const results = join(folder, 'test-results');
  const report = resolve(folder, 'playwright-report');
  const env = { ...process.env, PLAYWRIGHT_HTML_OUTPUT_DIR: report, ...(browser && { CHROME_PATH: browser }) };
  const { status } = spawnSync(process.execPath, [playwrightCli(), 'test', '--output', resolve(results)], {
    cwd: folder,
    env,
    stdio: 'inherit',
  });
  if (!existsSync(summaryFile)) throw new HarnessError('Playwright did not finish: see its output above.');

  const { campaigns, counterexamples } = JSON.parse(readFileSync(summaryFile, 'utf8')) as Record<string, unknown[]>;
  if (manifest.findsBug ? counterexamples!.length === 0 : status !== 0) {
    const what = manifest.findsBug && campaigns!.length > 0 ? 'found no bug' : 'failed: see the output above';
    throw new SetupError(`The demo ${what}. To start afresh, delete ${folder}.`);
  }
  if (manifest.findsBug) console.log(`\nThe demo found its bug. The commands above work in ${folder}.`);
  if (manifest.outro) console.log(manifest.outro);
  console.log(`Open the report: npx playwright show-report ${join(folder, 'playwright-report')}`);
  if (!manifest.opensTimeline) return;
  const files = readdirSync(results, { recursive: true, encoding: 'utf8' });
  const timeline = files.find((file) => basename(file) === 'timeline.html');
  if (timeline) await openTimeline(join(results, timeline));
}

/** With `npx` and nothing installed, the packages that the demo imports are only in npm's cache. */
export function linkMissingPackages(folder: string): void {
  const searched = createRequire(resolve(folder, 'demo.json')).resolve.paths('playwright-faults')!;
  for (const name of ['playwright-faults', '@playwright/test']) {
    if (searched.some((modules) => existsSync(join(modules, name)))) continue;
    const link = join(folder, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    // A link from an earlier run leads nowhere once that cache has been cleared.
    if (lstatSync(link, { throwIfNoEntry: false })) unlinkSync(link);
    symlinkSync(dirname(createRequire(import.meta.url).resolve(`${name}/package.json`)), link, 'junction');
  }
}

/** So that `npx playwright test` works in the demo's folder too. */
function rememberBrowser(configFile: string, browser: string): void {
  const config = readFileSync(configFile, 'utf8');
  writeWhole(
    configFile,
    config.replace('process.env.CHROME_PATH', (setting) => `${setting} ?? ${JSON.stringify(browser)}`),
  );
}
