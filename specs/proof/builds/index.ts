// Runs one campaign on the release and on this build. Each gets a new worker and browser, so neither warms up the other.
import { readFileSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { test } from '@playwright/test';
import { ROOT } from '../../support/runner.js';
import type { Timed } from '../../support/timed-search.js';
import { must } from '../shell.js';
import { builtRelease } from './release.js';

/** A campaign, in options that both builds know. */
export interface Order {
  /** `counter`, `rollback`, `plain-page`, `ai-chat`, or the name of a published sync bug. */
  app: string;
  baseURL?: string;
  seed: number;
  budgetMs: number;
  shrinkBudgetMs?: number;
}

export interface Measured extends Timed {
  /** The share of the searched steps that have the pace `now`. */
  burstShare: number;
}

const CONFIG = fileURLToPath(new URL('playwright.config.ts', import.meta.url));

function onBuild(folder: string, order: Order): Measured {
  const resultFile = test.info().outputPath('measured.json');
  const env = { PROOF_ORDER: JSON.stringify({ folder, resultFile, order }) };
  const output = ['--output', test.info().outputPath('campaign')];
  must(ROOT, [process.execPath, 'node_modules/@playwright/test/cli.js', 'test', '-c', CONFIG, ...output], { env });
  const measured = JSON.parse(readFileSync(resultFile, 'utf8'));
  rmSync(resultFile);
  return measured;
}

export function onBothBuilds(order: Order) {
  return { release: onBuild(builtRelease(), order), current: onBuild(ROOT, order) };
}
