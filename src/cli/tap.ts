import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { SetupError, messageOf } from '../base/errors.js';
import { isLocal, notLocalError } from '../tap/mirror/local.js';
import { aPort } from '../tap/options.js';
import { numberOf } from './flags.js';
import { addressOf, attachingTo, launching } from './tap/chrome.js';
import { Controller } from './tap/controller.js';
import { serveControlPage } from './tap/server.js';

export interface TapFlags {
  source?: string;
  renderer?: string;
  attach?: string;
  profile?: string;
  headless?: boolean;
  settings: string;
  out?: string;
  redact?: string[];
  port?: string;
}

export async function tap(flags: TapFlags): Promise<void> {
  const { attach, profile = join(homedir(), '.playwright-faults', 'chrome'), headless = false } = flags;
  const port = numberOf(flags.port ?? '0', '--port', aPort);
  if (attach !== undefined && (flags.profile !== undefined || headless))
    throw new SetupError('--profile and --headless are for a Chrome that is launched, and cannot go with --attach.');
  const [source, renderer] = [flags.source, flags.renderer].map((url) => (url === undefined ? url : addressOf(url)));
  if (renderer && !isLocal(renderer)) throw notLocalError(renderer);

  const controller = new Controller(attach === undefined ? launching(profile, headless) : attachingTo(attach), {
    settingsFile: flags.settings,
    outFolder: flags.out ?? (existsSync('tests') ? 'tests' : '.'),
    redact: (flags.redact ?? []).map(patternOf),
    log: (message) => console.log(message),
  });
  const server = await serveControlPage(controller, port);
  const quit = (): Promise<unknown> => Promise.allSettled([controller.close(), server.close()]);
  try {
    await controller.start(server.url, { source, renderer });
  } catch (error) {
    await quit();
    throw error;
  }
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.once(signal, () => void quit().then(() => process.exit()));
  if (process.stdin.isTTY)
    createInterface({ input: process.stdin }).on('line', () => {
      controller.chrome.reopen().catch((error: unknown) => console.error(`error: ${messageOf(error)}`));
    });
  console.log(`Control page: ${server.url}\nSettings: ${flags.settings}\nCtrl-C stops it.`);
}

function patternOf(source: string): RegExp {
  try {
    if (source === '') throw new Error('it is empty');
    return new RegExp(source);
  } catch (error) {
    throw new SetupError(`--redact needs a regular expression: ${messageOf(error)}`);
  }
}
