import type { BrowserContextOptions, Page } from '@playwright/test';
import { SetupError } from '../format/errors.js';
import {
  type Rule,
  aBoolean,
  aFunction,
  aListOf,
  aNumber,
  aRecordOf,
  aUrlPattern,
  anArbitrary,
  anInteger,
  anything,
  fields,
} from '../format/options.js';
import { MAX_POSITIONS } from '../format/tokens.js';
import { type FaultTable, aFaultChoice, chosenFaults } from '../search/fault-choice.js';
import { CAMPAIGN_RULES } from '../search/settings.js';
import { someContextOptions } from './context-options.js';
import { editorText } from './editor/editor-text.js';
import { textActions } from './editor/text-actions.js';
import type { Action, App, BuiltInCheck, FaultTunings, ReplicasOptions, Who } from './types.js';

export type AnyApp = App<unknown, unknown>;
export type AnyOptions = ReplicasOptions<unknown, Record<string, unknown>, unknown>;

/** An app with its defaults filled in. */
export interface AppSpec extends Omit<AnyApp, 'clients' | 'read'> {
  clients: readonly BrowserContextOptions[];
  read(page: Page, who: Who<unknown>): unknown;
  graceMs: number;
}

/** A campaign's options with their defaults filled in. */
export interface Spec extends AppSpec, Pick<AnyOptions, 'model'> {
  invariants?: Record<string, (states: unknown[]) => unknown>;
  actions: Map<string, Action<unknown>>;
  /** The names of the actions that a search may pick. */
  pickable: string[];
  /** The clients that act. */
  writers: number[];
  faults: Partial<FaultTunings>;
  maxSteps: number;
  checks: Record<BuiltInCheck, boolean>;
  durable: boolean;
}

const MAX_CLIENTS = 8;
const DEFAULT_CLIENTS = 3;
const DEFAULT_GRACE_MS = 3000;
const DEFAULT_MAX_STEPS = 300;
// The run without faults has two steps for each.
const MAX_ACTIONS = MAX_POSITIONS / 2;

export const DEFAULT_LATENCY_MS = 100;
export const aLatencyMs = aNumber(1, 60_000);

const on = { byDefault: true, tuning: {} };
const off = { byDefault: false, tuning: {} };
const FAULTS: FaultTable<FaultTunings> = {
  hold: on,
  cut: on,
  offline: on,
  reload: on,
  crash: on,
  loseResponse: on,
  resend: on,
  serverRestart: on,
  httpError: off,
  latency: { byDefault: false, tuning: { maxMs: DEFAULT_LATENCY_MS }, rules: { maxMs: aLatencyMs } },
  halfOpen: off,
  clockSkew: { byDefault: false, tuning: { maxMs: 600_000 }, rules: { maxMs: aNumber(1, 1e12) } },
  freeze: off,
  hide: off,
  newTab: off,
  drop: off,
  duplicate: off,
  reorder: off,
};

export const FAULT_NAMES = Object.keys(FAULTS);

const ALL_CHECKS: Spec['checks'] = {
  recovers: true,
  convergence: true,
  noLostEdit: true,
  noDuplicateEdit: true,
  lateJoiner: true,
  stillSyncs: true,
  noPageError: true,
  model: true,
};

const APP_RULES: Record<keyof AnyApp, Rule> = {
  clients(value, name) {
    if (Array.isArray(value)) aListOf(someContextOptions)(value, name);
    anInteger(1, MAX_CLIENTS)(
      Array.isArray(value) ? value.length : value,
      Array.isArray(value) ? `${name}.length` : name,
    );
  },
  readOnly: aListOf(anInteger(0, MAX_CLIENTS - 1)),
  setup: aFunction,
  prepare: aFunction,
  create: aFunction,
  open: aFunction,
  teardown: aFunction,
  read: aFunction,
  editor: aFunction,
  settled: aFunction,
  reconnect: aFunction,
  server: fields({ read: aFunction, restart: aFunction, log: aFunction }),
  url: aUrlPattern,
  graceMs: aNumber(0, 600_000),
};

const ACTION_RULES: Record<keyof Action, Rule> = {
  args: anArbitrary,
  weight: aNumber(0),
  removes: aBoolean,
  copies: anInteger(1),
  when: aFunction,
  run: aFunction,
};

const OPTION_RULES: Record<keyof AnyOptions, Rule> = {
  ...APP_RULES,
  ...CAMPAIGN_RULES,
  actions: aRecordOf((value, name) => typeof value === 'function' || fields(ACTION_RULES, ['run'])(value, name)),
  faults: aFaultChoice(FAULTS),
  maxSteps: anInteger(1, MAX_POSITIONS),
  checks: fields(Object.fromEntries(Object.keys(ALL_CHECKS).map((check) => [check, aBoolean]))),
  durable: aBoolean,
  invariants: aRecordOf(aFunction),
  model: fields({ initial: anything, apply: aFunction }, ['apply']),
};

function resolveApp(app: AnyApp): AppSpec {
  fields(OPTION_RULES, ['open'])(app, 'replicas');
  const { clients = DEFAULT_CLIENTS, graceMs = DEFAULT_GRACE_MS } = app;
  const editor = app.editor?.bind(app);
  const read = app.read?.bind(app) ?? (editor && (async (page: Page) => editorText(await editor(page))));
  if (!read) throw new SetupError('replicas needs the option "read", or "editor" for a text editor.');
  return {
    ...app,
    read,
    graceMs,
    clients: typeof clients === 'number' ? Array.from({ length: clients }, () => ({})) : clients,
  };
}

/** A scripted test needs no actions. It takes a campaign's options too, so that one `defineApp` serves both. */
export function resolveOptions(options: AnyOptions, { needsActions = true } = {}): Spec {
  const app = resolveApp(options);
  const given = options.actions ?? (options.editor ? textActions(options.editor.bind(options)) : {});
  const entries = Object.entries(given as Record<string, Action<unknown> | Action<unknown>['run']>);
  const actions = new Map(
    entries.map(([name, action]) => [name, typeof action === 'function' ? { run: action } : action]),
  );
  const pickable = [...actions].filter(([, { weight }]) => weight !== 0).map(([name]) => name);
  if ((needsActions && pickable.length === 0) || actions.size > MAX_ACTIONS) {
    throw new SetupError(
      `replicas needs 1 to ${MAX_ACTIONS} "actions" with a weight above 0, or "editor" for a text editor.`,
    );
  }

  aListOf(anInteger(0, app.clients.length - 1))(options.readOnly ?? [], 'replicas.readOnly');
  const writers = app.clients.map((_, client) => client).filter((client) => !options.readOnly?.includes(client));
  if (writers.length === 0) throw new SetupError('replicas.readOnly names every client, so none is left to act.');

  const faults = chosenFaults(FAULTS, options.faults);
  if (!options.server?.restart && Object.keys(faults).join() === 'serverRestart')
    throw new SetupError('replicas.faults has only "serverRestart", which needs the option "server.restart".');
  if (!options.server?.restart) delete faults.serverRestart;
  const switched = Object.entries(options.checks ?? {}).filter(([, isOn]) => isOn !== undefined);
  const checks = { ...ALL_CHECKS, ...Object.fromEntries(switched) };
  return {
    ...app,
    invariants: options.invariants as Spec['invariants'],
    actions,
    pickable,
    writers,
    faults,
    checks,
    maxSteps: options.maxSteps ?? DEFAULT_MAX_STEPS,
    durable: options.durable ?? false,
  };
}
