import type { Page } from '@playwright/test';
import { SetupError } from '../../format/errors.js';
import { aBoolean, aFunction, aListOf, aNumber, aRecordOf, anInteger, fields } from '../../format/options.js';
import { type FaultChoice, type FaultTable, aFaultChoice } from '../../search/fault-choice.js';
import { CAMPAIGN_RULES, type Campaign } from '../../search/settings.js';
import { aPage } from '../options.js';
import { type LineEnding, type PlacedFault, aLineEnding } from '../replay/faults.js';
import { MATCH_RULES, type MatchOptions } from '../replay/replay.js';
import { type Redact, aRedact } from '../tape/redact.js';
import { type TapeSource, aTapeSource } from '../tape/store.js';

type Untuned = Record<never, never>;

export interface Tunings {
  rechunk: Untuned;
  /** Default: `crlf` and `lf`. SSE allows a lone `cr` too, which few servers send and many parsers miss. */
  lineEndings: { to: readonly LineEnding[] };
  /** The most that one run is slowed by. Default: 500. */
  latency: { maxMs: number };
  /** The longest stall. Default: 1,000. */
  stall: { maxMs: number };
  cut: Untuned;
  truncate: Untuned;
  drop: Untuned;
  duplicate: Untuned;
  malformed: Untuned;
  rateLimit: Untuned;
}

export interface TapOptions<State> extends Campaign, MatchOptions {
  /** Without it, `url` is recorded from one real run, and that is the tape. */
  tape?: TapeSource;
  /** Secrets of your own, masked in the tape before it is played. */
  redact?: Redact;
  /** Gives the tape to the app's back end, in place of the page. */
  serve?: { port: number };
  /** All runs share it. Default: a new page in the test's context. */
  page?: Page;
  /** Opens the app and starts the stream. It need not wait for anything. */
  run: (page: Page) => unknown;
  /** What the UI shows. Compared as `toEqual` does. */
  read: (page: Page) => State | Promise<State>;
  /** Default: `['rechunk']`. */
  faults?: FaultChoice<Tunings>;
  /** Each gets the state and the faults that fired. It fails by throwing, or by returning `false` or a string. */
  invariants?: Record<string, (state: NoInfer<State>, faults: PlacedFault[]) => unknown>;
  /** How long the page must stay unchanged before a check fails. Default: 1,000. */
  graceMs?: number;
  /** The response to test is an error or has no content, and is meant to. */
  expectError?: boolean;
}

const OFF = { byDefault: false, tuning: {} };
const TIMED = { maxMs: anInteger(1, 60_000) };

export const FAULTS: FaultTable<Tunings> = {
  rechunk: { byDefault: true, tuning: {} },
  lineEndings: { ...OFF, tuning: { to: ['crlf', 'lf'] }, rules: { to: aListOf(aLineEnding) } },
  latency: { ...OFF, tuning: { maxMs: 500 }, rules: TIMED },
  stall: { ...OFF, tuning: { maxMs: 1000 }, rules: TIMED },
  cut: OFF,
  truncate: OFF,
  drop: OFF,
  duplicate: OFF,
  malformed: OFF,
  rateLimit: OFF,
};

export function keepsMeaning({ kind }: Pick<PlacedFault, 'kind'>): boolean {
  return kind === 'rechunk' || kind === 'lineEndings';
}

export function checkOptions(options: TapOptions<unknown>): void {
  const rules = {
    ...CAMPAIGN_RULES,
    ...MATCH_RULES,
    tape: aTapeSource,
    redact: aRedact,
    serve: fields({ port: anInteger(1, 65_535) }, ['port']),
    page: aPage,
    run: aFunction,
    read: aFunction,
    faults: aFaultChoice(FAULTS),
    invariants: aRecordOf(aFunction),
    graceMs: aNumber(1, 60_000),
    expectError: aBoolean,
  };
  fields(rules, ['run', 'read'])(options, 'tap.fuzz');
  if (options.tape !== undefined) return;
  if (options.serve)
    throw new SetupError('tap.fuzz needs a "tape" to serve: it cannot record what a back end fetches.');
  if (options.url === undefined) throw new SetupError('tap.fuzz needs a "tape", or a "url" to record one from.');
}
