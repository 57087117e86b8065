import type { BrowserContextOptions, Page } from '@playwright/test';
import { SetupError } from '../base/errors.js';
import {
  type Rule,
  aBoolean,
  aFunction,
  aListOf,
  aNumber,
  aRecordOf,
  aString,
  aUrlPattern,
  anArbitrary,
  anInteger,
  anything,
  fields,
  isRecord,
  rule,
} from '../base/options.js';
import { MAX_POSITIONS } from '../base/tokens.js';
import { aFaultChoice, chosenFaults } from '../search/fault-choice.js';
import { CAMPAIGN_RULES } from '../search/settings.js';
import type { UserChecks } from './checks/check.js';
import { CHECKS, CHECK_NAMES, type CheckName } from './checks/index.js';
import { someContextOptions } from './context-options.js';
import { editorText } from './editor/editor-text.js';
import { insertsText, textActions } from './editor/text-actions.js';
import { FAULTS } from './faults/index.js';
import type { Action, App, BuiltInCheck, FaultTunings, ReplicasOptions, Who } from './types.js';

export type AnyAction = Omit<Action<unknown, unknown, unknown>, 'targets'> & { targets?: (state: unknown) => unknown };
export type AnyApp = App<unknown, unknown>;
export type AnyOptions = ReplicasOptions<unknown, Record<string, unknown>, unknown>;

/** An app with its defaults filled in. */
export interface AppSpec extends Omit<AnyApp, 'clients' | 'read'> {
  clients: readonly BrowserContextOptions[];
  read(page: Page, who: Who<unknown>): unknown;
  graceMs: number;
  /** It has `editor`, or a ready action that inserts text. */
  usesEditor?: boolean;
}

/** A campaign's options with their defaults filled in. */
export interface Spec extends AppSpec, UserChecks {
  actions: Map<string, AnyAction>;
  /** The names of the actions that a search may pick. */
  pickable: string[];
  /** The clients that act. */
  writers: number[];
  faults: Partial<FaultTunings>;
  maxSteps: number;
  /** Those that are on, in their order of precedence. */
  checks: CheckName[];
  durable: boolean;
  lastWriteWins: boolean;
  /** Time is virtual, so no timer is fired early and no wait is cut short. */
  isSimulated?: boolean;
  /** What the user has asked for and the browser cannot do, in words. */
  leftOut?: string[];
}

export const MAX_CLIENTS = 8;
const DEFAULT_CLIENTS = 3;
const DEFAULT_GRACE_MS = 3000;
const DEFAULT_MAX_STEPS = 300;
// The run without faults has two steps for each.
const MAX_ACTIONS = MAX_POSITIONS / 2;

const SWITCHES = CHECK_NAMES.filter((name) => CHECKS[name].byDefault !== undefined) as BuiltInCheck[];

const SERVER_RULES: Record<keyof NonNullable<AnyApp['server']>, Rule> = {
  command: aString,
  url: rule('an http or https URL', (value) => /^https?:/.test(value as string) && URL.canParse(value as string)),
  cwd: aString,
  env: aRecordOf((value, name) => value === undefined || aString(value, name)),
  read: aFunction,
  restart: aFunction,
  advance: aFunction,
  log: aFunction,
};

const aServer: Rule = (value, name) => {
  const isManaged = isRecord(value) && (value.command ?? value.url ?? value.cwd ?? value.env) !== undefined;
  fields(SERVER_RULES, isManaged ? ['command', 'url'] : [])(value, name);
  if (isManaged && value.restart) throw new SetupError(`${name} has "command", so it needs no "restart". Give one.`);
  if (isManaged && process.platform === 'win32')
    throw new SetupError(`${name}.command needs process groups, which Windows lacks. Give "restart" in its place.`);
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
  refresh: aFunction,
  server: aServer,
  url: aUrlPattern,
  graceMs: aNumber(0, 600_000),
};

const ACTION_RULES: Record<keyof Action, Rule> = {
  args: anArbitrary,
  weight: aNumber(0),
  targets: aFunction,
  removes: rule('true, false or "anywhere"', (value) => typeof value === 'boolean' || value === 'anywhere'),
  refusable: aBoolean,
  copies: anInteger(1),
  when: aFunction,
  run: aFunction,
  begin: aFunction,
  finish: aFunction,
};

const anAction: Rule = (value, name) => {
  if (typeof value === 'function') return;
  const isInHalves = isRecord(value) && (value.begin ?? value.finish) !== undefined;
  fields(ACTION_RULES, isInHalves ? ['run', 'begin', 'finish'] : ['run'])(value, name);
};

export const OPTION_RULES: Record<keyof AnyOptions, Rule> = {
  ...APP_RULES,
  ...CAMPAIGN_RULES,
  actions: aRecordOf(anAction),
  faults: aFaultChoice<FaultTunings>(FAULTS),
  maxSteps: anInteger(1, MAX_POSITIONS),
  checks: fields(Object.fromEntries(SWITCHES.map((check) => [check, aBoolean]))),
  durable: aBoolean,
  lastWriteWins: aBoolean,
  always: aRecordOf(aFunction),
  invariants: aRecordOf(aFunction),
  model: fields({ initial: anything, apply: aFunction }, ['apply']),
};

function resolveApp(app: AnyApp): AppSpec {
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

export function canRestart({ server }: AppSpec): boolean {
  return !!(server?.command ?? server?.restart);
}

/** A scripted test needs no actions. It takes a campaign's options too, so that one `defineApp` serves both. */
export function resolveOptions(options: AnyOptions, { needsActions = true } = {}): Spec {
  fields(OPTION_RULES, ['open'])(options, 'replicas');
  return specOf(options, { needsActions });
}

/** Fills in the defaults of options that have passed their rules. */
export function specOf(options: AnyOptions, { needsActions = true, isSimulated = false } = {}): Spec {
  const fixture = isSimulated ? 'sim.replicas' : 'replicas';
  const app = resolveApp(options);
  const given = options.actions ?? (options.editor ? textActions(options.editor.bind(options)) : {});
  const entries = Object.entries(given as Record<string, AnyAction | AnyAction['run']>);
  const actions = new Map(
    entries.map(([name, action]) => [name, typeof action === 'function' ? { run: action } : action]),
  );
  const pickable = [...actions].filter(([, { weight }]) => weight !== 0).map(([name]) => name);
  if ((needsActions && pickable.length === 0) || actions.size > MAX_ACTIONS) {
    throw new SetupError(
      `${fixture} needs 1 to ${MAX_ACTIONS} "actions" with a weight above 0, or "editor" for a text editor.`,
    );
  }

  aListOf(anInteger(0, app.clients.length - 1))(options.readOnly ?? [], `${fixture}.readOnly`);
  const writers = app.clients.map((_, client) => client).filter((client) => !options.readOnly?.includes(client));
  if (writers.length === 0) throw new SetupError(`${fixture}.readOnly names every client, so none is left to act.`);

  const timePasses = { ...FAULTS.timePasses, byDefault: isSimulated || !!options.server?.advance };
  const faults = chosenFaults<FaultTunings>({ ...FAULTS, timePasses }, options.faults);
  if (!canRestart(app) && Object.keys(faults).join() === 'serverRestart')
    throw new SetupError('replicas.faults has only "serverRestart", which needs "server.command" or "server.restart".');
  if (!canRestart(app)) delete faults.serverRestart;
  if (faults.serverRestart && !app.server?.command) faults.serverRestart.kill = false;
  const checks = CHECK_NAMES.filter((name) => options.checks?.[name as BuiltInCheck] ?? CHECKS[name].byDefault ?? true);
  return {
    ...app,
    invariants: options.invariants as Spec['invariants'],
    always: options.always as Spec['always'],
    usesEditor: !!options.editor || [...actions.values()].some(insertsText),
    actions,
    pickable,
    writers,
    faults,
    checks,
    maxSteps: options.maxSteps ?? DEFAULT_MAX_STEPS,
    durable: options.durable ?? false,
    lastWriteWins: options.lastWriteWins ?? false,
    isSimulated,
  };
}
