import type { Page } from '@playwright/test';
import { SetupError } from '../../base/errors.js';
import { type Rule, aBoolean, aFunction, aListOf, aNumber, aRecordOf, anInteger, fields } from '../../base/options.js';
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
  /** The most that one step adds, spread over the events after it. Default: 500. */
  latency: { maxMs: number };
  /** The longest stall. Default: 1,000. */
  stall: { maxMs: number };
  cut: Untuned;
  truncate: Untuned;
  drop: Untuned;
  duplicate: Untuned;
  malformed: Untuned;
  rateLimit: Untuned;
  hide: Untuned;
}

/** Something that the user does while the stream is paused. */
export type TapAction =
  | ((page: Page) => unknown)
  | {
      run: (page: Page) => unknown;
      /** Whether it can be done now. If not, the step is skipped. */
      when?: (page: Page) => boolean | Promise<boolean>;
      /** The page must end as it does when the action runs after the stream's end. */
      sameResult?: boolean;
    };

export interface TapOptions<State> extends Campaign, MatchOptions {
  /** Without it, `url` is recorded from one real run, and that is the tape. */
  tape?: TapeSource;
  /** No tape: each run goes to the real server, whose answers to `url` are paced and faulted. */
  live?: boolean;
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
  /** What the user may do in mid-stream, such as Stop. */
  actions?: Record<string, TapAction>;
  /** Default: `['rechunk', 'hide']`. */
  faults?: FaultChoice<Tunings>;
  /** Each gets the state, and the faults and actions that fired. It fails by throwing, or by returning `false` or a string. */
  invariants?: Record<string, (state: NoInfer<State>, faults: PlacedFault[]) => unknown>;
  /** As `invariants`, but on each new state while the stream comes. `previous` is from the same page load. */
  always?: Record<string, (state: NoInfer<State>, previous: NoInfer<State> | undefined) => unknown>;
  /** No task may block the page for longer, from 50 up. */
  maxTaskMs?: number;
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
  hide: { byDefault: true, tuning: {} },
};

const anAction: Rule = (value, name) =>
  typeof value === 'function' ||
  fields({ run: aFunction, when: aFunction, sameResult: aBoolean }, ['run'])(value, name);

/** True for the harmless faults, after which the page must end as it does without them. False for any action. */
export function keepsMeaning({ kind }: Pick<PlacedFault, 'kind'>): boolean {
  return kind === 'rechunk' || kind === 'lineEndings' || kind === 'hide';
}

export function checkOptions(options: TapOptions<unknown>): void {
  const rules = {
    ...CAMPAIGN_RULES,
    ...MATCH_RULES,
    tape: aTapeSource,
    live: aBoolean,
    redact: aRedact,
    serve: fields({ port: anInteger(1, 65_535) }, ['port']),
    page: aPage,
    run: aFunction,
    read: aFunction,
    actions: aRecordOf(anAction),
    faults: aFaultChoice(FAULTS),
    invariants: aRecordOf(aFunction),
    always: aRecordOf(aFunction),
    // A browser tells of no shorter task.
    maxTaskMs: aNumber(50),
    graceMs: aNumber(1, 60_000),
    expectError: aBoolean,
  };
  fields(rules, ['run', 'read'])(options, 'tap.fuzz');
  const other = (['tape', 'serve', 'from', 'match'] as const).find((name) => options[name] !== undefined);
  if (options.live && other)
    throw new SetupError(`tap.fuzz has both "live" and "${other}". With "live" there is no tape, so leave one out.`);
  if (options.live && options.url === undefined)
    throw new SetupError('With "live", tap.fuzz needs the "url" of the streams to pace.');
  if (options.tape !== undefined) return;
  if (options.serve)
    throw new SetupError('tap.fuzz needs a "tape" to serve: it cannot record what a back end fetches.');
  if (options.url === undefined) throw new SetupError('tap.fuzz needs a "tape", or a "url" to record one from.');
}

/** Whether the user has said what must hold of the page. */
export function hasRules({ invariants, always }: TapOptions<unknown>): boolean {
  return Object.keys({ ...invariants, ...always }).length > 0;
}
