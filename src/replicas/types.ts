import type { BrowserContextOptions, Locator, Page } from '@playwright/test';
import type { UrlPattern } from '../base/url-pattern.js';
import type { Arbitrary } from '../search/drawn.js';
import type { FaultChoice } from '../search/fault-choice.js';
import type { Campaign } from '../search/settings.js';

export type Awaitable<T> = T | Promise<T>;

export interface Run<Doc = undefined> {
  /** New for every run and replay, and URL-safe. */
  runId: string;
  /** What `create` returned. */
  doc: Doc;
}

export interface Who<Doc = undefined> extends Run<Doc> {
  /** From 0. The late joiner has the number after the last client's, and client 0's options. */
  client: number;
  joiner: boolean;
}

/** How to open an app in several clients, and read what each shows. */
export interface App<State = unknown, Doc = undefined> {
  /** 1 to 8; default 3. Options give each client its own login. */
  clients?: number | readonly BrowserContextOptions[];
  /** Clients that only watch. */
  readOnly?: readonly number[];
  setup?(run: { runId: string }): unknown;
  /** Once per context, the joiner's too: log in, add routes. */
  prepare?(page: Page, who: Omit<Who, 'doc'>): unknown;
  /** Makes the run's document, in client 0 and with no faults. */
  create?(page: Page, run: { runId: string }): Awaitable<Doc>;
  /** For the first open (client 0 first), a reload, a relaunch, a new tab and the late joiner. */
  open(page: Page, who: Who<NoInfer<Doc>>): unknown;
  /** `page` is client 0's. */
  teardown?(run: Run<NoInfer<Doc>> & { page: Page }): unknown;
  /** The canonical state, compared as `toEqual` does. Optional with `editor`. */
  read?(page: Page, who: Who<NoInfer<Doc>>): Awaitable<State>;
  /** A text editor. It stands for `read: (page) => editorText(editor(page))` and `actions: textActions(editor)`. */
  editor?(page: Page): Awaitable<Locator>;
  /** The app's own "all saved and synced". */
  settled?(page: Page, who: Who<NoInfer<Doc>>): Awaitable<boolean>;
  /** Called after healing, for apps that need a click. */
  reconnect?(page: Page, who: Who<NoInfer<Doc>>): unknown;
  /** Makes a client fetch, for an app that does so only on focus or a click. */
  refresh?(page: Page, who: Who<NoInfer<Doc>>): unknown;
  server?: {
    read?(run: Run<NoInfer<Doc>>): Awaitable<NoInfer<State>>;
    /** Starts the server, as in `webServer`. It is restarted for `serverRestart`, and stopped at the end. */
    command?: string;
    /** Answers once the server that `command` starts is up. */
    url?: string;
    /** Default: the folder of Playwright's config. */
    cwd?: string;
    /** Added to `process.env`. */
    env?: Record<string, string>;
    /** In place of `command`: restarts the server, and returns once it is up. */
    restart?(): unknown;
    /** Moves the server's clock ahead, for `timePasses`. */
    advance?(ms: number): unknown;
    /** Its end is shown with a failure. */
    log?(run: Run<NoInfer<Doc>>): Awaitable<string>;
  };
  /** The traffic that faults touch. Default: all data traffic. */
  url?: UrlPattern;
  /** How long a failed check must last. Default: 3,000. */
  graceMs?: number;
}

// A function whose parameter is annotated is checked before `read` has given the state its type, so any must fit.
type Targets<State, Target> = ((state: State) => Awaitable<readonly Target[]>) | CallableFunction;

type ActionInput<Args, Doc, Target> = Who<Doc> & { args: Args; token: string; target: Target };

export interface Action<Args = undefined, Doc = unknown, Target = never, State = never> {
  args?: Arbitrary<Args>;
  /** How often it is picked, against the others' default of 1. */
  weight?: number;
  /** What it can work on, in its author's state. A step gets one of them as `target`; with none, it is skipped. */
  targets?: Targets<State, Target>;
  /** It may delete, overwrite, split or move other edits: at the places that it changes, or `anywhere`, as an undo may. */
  removes?: boolean | 'anywhere';
  /** The server may refuse it by a rule of the app, and then it vanishes everywhere. */
  refusable?: boolean;
  /** How often its token is in the state. Default: 1. */
  copies?: number;
  /** False skips the step. */
  when?(page: Page, who: Who<Doc>): Awaitable<boolean>;
  /** May return `{ token }`, an id that the app chose. */
  run(page: Page, step: ActionInput<Args, Doc, Target>): unknown;
  /** With `finish`, it does what `run` does, in two halves. Other clients' steps, and faults, can come between them. */
  begin?(page: Page, step: ActionInput<Args, Doc, Target>): unknown;
  finish?(page: Page, step: ActionInput<Args, Doc, Target>): unknown;
}

export type StopSignal = 'SIGTERM' | 'SIGKILL';

export type BuiltInCheck =
  | 'recovers'
  | 'convergence'
  | 'noLostEdit'
  | 'noDuplicateEdit'
  | 'noRevivedEdit'
  | 'lateJoiner'
  | 'stillSyncs'
  | 'noPageError'
  | 'noConnectionLeak'
  | 'noFlicker'
  | 'model';

type Plain = Record<never, never>;

export interface FaultTunings {
  hold: Plain;
  cut: Plain;
  offline: Plain;
  reload: Plain;
  crash: Plain;
  loseResponse: Plain;
  resend: Plain;
  /** Whether some restarts of a `server.command` are by SIGKILL. Default: true. */
  serverRestart: { kill: boolean };
  /** The longest that it lasts by itself. Default: 10,000. */
  outage: { maxMs: number };
  /** The longest that a new connection takes. Default: 10,000. */
  slowConnect: { maxMs: number };
  /** The most that passes at once. Default: 2 hours. */
  timePasses: { maxMs: number };
  httpError: Plain;
  /** The most that a message is delayed. Default: 100. */
  latency: { maxMs: number };
  halfOpen: Plain;
  /** The most that a clock is off. Default: 10 minutes. */
  clockSkew: { maxMs: number };
  freeze: Plain;
  hide: Plain;
  newTab: Plain;
  drop: Plain;
  duplicate: Plain;
  reorder: Plain;
}

/** With `editor` and no `read`, there is nothing to infer a state from, and it is the text. */
export type Shown<State> = unknown extends State ? string : State;

type Invariant<State> = ((states: Shown<State>[]) => unknown) | CallableFunction;

type Always<State> = ((state: Shown<State>, previous: Shown<State> | undefined) => unknown) | CallableFunction;

// TypeScript infers one type for each key of a mapped type, and that is taken by `args`.
// oxlint-disable-next-line typescript/no-explicit-any
type Target = any;

export type ModelStep<A> = {
  [Name in keyof A]: { action: Name; args: A[Name]; token: string; client: number; target?: Target };
}[keyof A];

export interface ReplicasOptions<State = unknown, A = Record<string, unknown>, Doc = undefined>
  extends App<State, Doc>, Campaign {
  /** Optional with `editor`. */
  actions?: {
    [Name in keyof A]:
      Action<undefined, NoInfer<Doc>>['run'] | Action<A[Name], NoInfer<Doc>, Target, Shown<NoInfer<State>>>;
  };
  /** A list of names, or an object laid over the defaults. `[]` for none. */
  faults?: FaultChoice<FaultTunings>;
  /** The length of the longest plan. Default: 300. */
  maxSteps?: number;
  checks?: Partial<Record<BuiltInCheck, boolean>>;
  /** The app promises to keep an edit once it shows it. */
  durable?: boolean;
  /** A write that began after another was saved must not lose to it. Not for CRDT maps. */
  lastWriteWins?: boolean;
  /** As `invariants`, but on each new state of each client, also under faults. `previous` is from the same page load. */
  always?: Record<string, Always<NoInfer<State>>>;
  /** Each gets the states of the run's clients, which may be just one. It fails by throwing, or by returning `false` or a string. */
  invariants?: Record<string, Invariant<NoInfer<State>>>;
  /** Some valid order of the actions must give the state. */
  model?: NoInfer<{ initial: State; apply(state: State, step: ModelStep<A>): Awaitable<State> }>;
}

/** Gives options that several tests share their types. */
export function defineApp<State, A = Record<string, unknown>, Doc = unknown>(
  app: ReplicasOptions<State, A, Doc>,
): ReplicasOptions<State, A, Doc> {
  return app;
}
