import { createHash } from 'node:crypto';
import { dirname, join, resolve } from 'node:path';
import type { FullConfig } from '@playwright/test';
import type { Counterexample } from '../format/counterexample.js';

export const COUNTEREXAMPLES_FOLDER = 'counterexamples';

export function configFolder(config: FullConfig): string {
  return config.configFile ? dirname(config.configFile) : config.rootDir;
}

/** Where our files go. It is not Playwright's `outputDir`, which a replay would empty before it could read from it. */
export function reportFolder(config: FullConfig, outputFolder = 'faults-report'): string {
  return resolve(configFolder(config), outputFolder);
}

/** The position of our reporter in the config's list, or -1. */
export function ourReporterIndex(config: FullConfig): number {
  return config.reporter.findIndex(([name]) => /dist[\\/]reporters[\\/]reporter\.js$|^playwright-faults\//.test(name));
}

/** Where a test's workers write its counterexamples, with or without our reporter. */
export function counterexamplesFolder(config: FullConfig): string {
  const options = config.reporter[ourReporterIndex(config)]?.[1] as { outputFolder?: string } | undefined;
  return join(reportFolder(config, options?.outputFolder), COUNTEREXAMPLES_FOLDER);
}

export function slugOf({ titlePath }: Counterexample['test']): string {
  const words = (titlePath.at(-1) ?? '').toLowerCase().match(/[a-z0-9]+/g);
  return words?.join('-').slice(0, 48) ?? 'test';
}

/** A file name that tells the test, and differs for each `distinction`. */
export function nameFor(test: Counterexample['test'], distinction: unknown): string {
  const hash = createHash('sha256').update(JSON.stringify([test, distinction]));
  return `${slugOf(test)}-${hash.digest('hex').slice(0, 6)}`;
}
