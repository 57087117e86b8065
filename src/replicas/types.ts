import type { BrowserContextOptions, Locator, Page } from '@playwright/test';
import type { UrlPattern } from '../format/url-pattern.js';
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
  server?: {
    read?(run: Run<NoInfer<Doc>>): Awaitable<NoInfer<State>>;
    /** Restarts the server, and returns once it is up. */
    restart?(): unknown;
    /** Its end is shown with a failure. */
    log?(run: Run<NoInfer<Doc>>): Awaitable<string>;
  };
  /** The traffic that faults touch. Default: all data traffic. */
  url?: UrlPattern;
  /** How long a failed check must last. Default: 3,000. */
  graceMs?: number;
}

export interface Action<Args = undefined, Doc = unknown> {
  args?: Arbitrary<Args>;
  /** How often it is picked, against the others' default of 1. */
  weight?: number;
  /** It may delete, overwrite, split, move or undo other edits. */
  removes?: boolean;
  /** How often its token is in the state. Default: 1. */
  copies?: number;
  /** False skips the step. */
  when?(page: Page, who: Who<Doc>): Awaitable<boolean>;
  /** May return `{ token }`, an id that the app chose. */
  run(page: Page, step: Who<Doc> & { args: Args; token: string }): unknown;
}

export type BuiltInCheck =
  'recovers' | 'convergence' | 'noLostEdit' | 'noDuplicateEdit' | 'lateJoiner' | 'stillSyncs' | 'noPageError' | 'model';

type Plain = Record<never, never>;

export interface FaultTunings {
  hold: Plain;
  cut: Plain;
  offline: Plain;
  reload: Plain;
  crash: Plain;
  loseResponse: Plain;
  resend: Plain;
  serverRestart: Plain;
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

// A function whose parameter is annotated is checked before `read` has given the state its type, so any must fit.
type Invariant<State> = ((states: Shown<State>[]) => unknown) | CallableFunction;

export type ModelStep<A> = {
  [Name in keyof A]: { action: Name; args: A[Name]; token: string; client: number };
}[keyof A];

export interface ReplicasOptions<State = unknown, A = Record<string, unknown>, Doc = undefined>
  extends App<State, Doc>, Campaign {
  /** Optional with `editor`. */
  actions?: { [Name in keyof A]: Action<undefined, NoInfer<Doc>>['run'] | Action<A[Name], NoInfer<Doc>> };
  /** A list of names, or an object laid over the defaults. `[]` for none. */
  faults?: FaultChoice<FaultTunings>;
  /** The length of the longest plan. Default: 300. */
  maxSteps?: number;
  checks?: Partial<Record<BuiltInCheck, boolean>>;
  /** The app promises to keep an edit once it shows it. */
  durable?: boolean;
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
