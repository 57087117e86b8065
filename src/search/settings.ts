import { randomInt } from 'node:crypto';
import { type Rule, aFunction, aNumber, anInteger, fields, isTypoOf, unknownName } from '../base/options.js';
import type { Failure } from '../format/counterexample.js';
import { seedFor } from './dice.js';

/** How much to search. In every `fuzz` and `search` call, and as `use: { campaign }`. */
export interface Campaign {
  /** `FAULTS_SEED`. Default: random, printed. */
  seed?: number;
  /** `FAULTS_RUNS`. The total over all parts. */
  runs?: number;
  /**
   * `FAULTS_BUDGET_MS`. For each part, the run without faults included. With neither this nor `runs`, a campaign goes on
   * until its coverage is complete, for 20 s to 5 minutes.
   */
  budgetMs?: number;
  /** For each finding. Default: 120,000. 0 turns shrinking off. */
  shrinkBudgetMs?: number;
  /** `FAULTS_MAX_FINDINGS`. The search goes on until it has found so many distinct bugs. Default: 1. */
  maxFindings?: number;
  /** Known failures: they are counted and reported, and the search goes on. */
  ignore?(failure: Failure): boolean | Promise<boolean>;
}

/** A campaign with every default filled in. A limit that is not set is Infinity. */
export interface Settings extends Required<Omit<Campaign, 'budgetMs'>> {
  /** With none, the coverage decides. */
  budgetMs?: number;
}

/** One of the tests that a campaign is split into. `index` counts from 0. */
export interface Part {
  index: number;
  of: number;
}

export function partSuffix({ index, of }: Part): string {
  return of > 1 ? ` (part ${index + 1} of ${of})` : '';
}

export function withoutPartSuffix(title: string): string {
  return title.replace(/ \(part \d+ of \d+\)$/, '');
}

export const CAMPAIGN_RULES: Record<keyof Campaign, Rule> = {
  seed: anInteger(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER),
  runs: anInteger(0),
  budgetMs: aNumber(0),
  shrinkBudgetMs: aNumber(0),
  maxFindings: anInteger(1),
  ignore: aFunction,
};

const VARIABLES = {
  seed: 'FAULTS_SEED',
  runs: 'FAULTS_RUNS',
  budgetMs: 'FAULTS_BUDGET_MS',
  maxFindings: 'FAULTS_MAX_FINDINGS',
} as const;
const ALL_VARIABLES = [...Object.values(VARIABLES), 'FAULTS_REPLAY'];
// A real app takes seconds for each candidate.
const DEFAULT_SHRINK_BUDGET_MS = 120_000;

// Shards are separate processes, so their common seed has to come from the CI run that started them.
const CI_RUN_IDS = ['GITHUB_RUN_ID', 'CI_PIPELINE_ID', 'CIRCLE_WORKFLOW_ID', 'BUILDKITE_BUILD_ID', 'BUILD_BUILDID'];

/** The seed of campaigns that set none. The runner's process calls this first, and its workers inherit the result. */
export function defaultSeed(env: NodeJS.ProcessEnv = process.env): number {
  const ciRun = CI_RUN_IDS.map((name) => env[name]).find(Boolean);
  env.PLAYWRIGHT_FAULTS_ROOT_SEED ??= String(ciRun ? seedFor(ciRun) : randomInt(2 ** 31));
  return Number(env.PLAYWRIGHT_FAULTS_ROOT_SEED);
}

/** The environment wins over the call, and the call over `use`. */
export function resolveSettings(call: Campaign, use: Campaign, fallbackSeed: number, env = process.env): Settings {
  fields(CAMPAIGN_RULES)(use, 'use.campaign');
  const levels = [campaignFrom(env), call, use];
  const highest = <K extends keyof Campaign>(key: K): Campaign[K] =>
    levels.find((level) => level[key] !== undefined)?.[key];
  const limits = levels.find(({ runs, budgetMs }) => runs !== undefined || budgetMs !== undefined);
  return {
    seed: highest('seed') ?? fallbackSeed,
    runs: limits?.runs ?? Infinity,
    budgetMs: limits && (limits.budgetMs ?? Infinity),
    shrinkBudgetMs: highest('shrinkBudgetMs') ?? DEFAULT_SHRINK_BUDGET_MS,
    maxFindings: highest('maxFindings') ?? 1,
    ignore: highest('ignore') ?? (() => false),
  };
}

function campaignFrom(env: NodeJS.ProcessEnv): Campaign {
  const stray = Object.keys(env).find((name) => name.startsWith('FAULTS_') && isTypoOfVariable(name));
  if (stray) throw unknownName('There is no variable', stray, ALL_VARIABLES);

  const campaign: Campaign = {};
  for (const [key, variable] of Object.entries(VARIABLES) as [keyof typeof VARIABLES, string][]) {
    const text = env[variable]?.trim();
    if (!text) continue;
    campaign[key] = Number(text);
    CAMPAIGN_RULES[key](Number.isNaN(campaign[key]) ? text : campaign[key], variable);
  }
  return campaign;
}

// Other names with our prefix may be the user's own.
function isTypoOfVariable(name: string): boolean {
  return isTypoOf(name, ALL_VARIABLES) || ALL_VARIABLES.includes(`${name}_MS`);
}
