import type { Server } from 'node:http';
import type { Arbitrary } from '../../search/drawn.js';
import type { FaultChoice } from '../../search/fault-choice.js';
import type { Action, Awaitable, FaultTunings, ReplicasOptions, Who } from '../types.js';

/** Which client of which run. */
export type SimWho = Omit<Who, 'doc'>;

type Step<Args, Target> = SimWho & { args: Args; token: string; target: Target };

// TypeScript infers one type for each key of a mapped type, and that is taken by `args`.
// oxlint-disable-next-line typescript/no-explicit-any
type AnyTarget = any;

/** As an `Action`, with what `open` gave in the place of the page. */
export interface SimAction<App, Args = undefined, Target = never, State = never> extends Pick<
  Action<Args, undefined, Target, State>,
  'weight' | 'targets' | 'removes' | 'refusable' | 'copies'
> {
  args?: Arbitrary<Args>;
  when?(app: App, who: SimWho): Awaitable<boolean>;
  run(app: App, step: Step<Args, Target>): unknown;
  begin?(app: App, step: Step<Args, Target>): unknown;
  finish?(app: App, step: Step<Args, Target>): unknown;
}

/** The options that mean something else here, or nothing. */
export type BrowserOption = 'setup' | 'prepare' | 'create' | 'teardown' | 'editor' | 'server' | 'url';
type Redefined = 'clients' | 'open' | 'read' | 'settled' | 'reconnect' | 'refresh' | 'actions' | 'faults';

export interface SimReplicasOptions<App = unknown, State = unknown, A = Record<string, unknown>> extends Omit<
  ReplicasOptions<State, A>,
  BrowserOption | Redefined
> {
  /** For each run, and again at a `serverRestart`, which only `storage` survives. The server must not listen. */
  serve(context: { storage: Map<AnyTarget, AnyTarget> }): Awaitable<Server>;
  /** Starts a client, also after a reload or a crash, which only its `localStorage` survives. */
  open(who: SimWho & { origin: string }): Awaitable<App>;
  /** The canonical state, compared as `toEqual` does. */
  read(app: NoInfer<App>, who: SimWho): Awaitable<State>;
  actions: {
    [Name in keyof A]: SimAction<NoInfer<App>>['run'] | SimAction<NoInfer<App>, A[Name], AnyTarget, NoInfer<State>>;
  };
  /** 1 to 8; default 3. */
  clients?: number;
  /** The app's own "all saved and synced". */
  settled?(app: NoInfer<App>, who: SimWho): Awaitable<boolean>;
  /** Called after healing, for a client that does not reconnect by itself. */
  reconnect?(app: NoInfer<App>, who: SimWho): unknown;
  /** Makes a client fetch, for one that does so only when asked. */
  refresh?(app: NoInfer<App>, who: SimWho): unknown;
  /** A list of names, or an object laid over the defaults. `[]` for none. */
  faults?: FaultChoice<Omit<FaultTunings, 'hide'>>;
}
