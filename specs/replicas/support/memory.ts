// Runs the tests' own app in memory, on virtual time.
import { ReplicasDriver } from '../../../src/replicas/driver.js';
import { MemoryWorlds } from '../../../src/replicas/memory/worlds.js';
import { resolveOptions } from '../../../src/replicas/options.js';
import type { World, Worlds } from '../../../src/replicas/run/world.js';
import { type GroupScene, ScriptedGroup } from '../../../src/replicas/scripted/group.js';
import { searchPlans } from '../../../src/search/campaign.js';
import { Dice } from '../../../src/search/dice.js';
import { minimize } from '../../../src/search/minimize.js';
import { scriptedFailureMessage } from '../../../src/viewer/message.js';
import { assumedOf, planOf, resultOf } from '../../support/plans.js';
import { Client } from './client.js';
import { type AppAction, type Data, LIST } from './data.js';
import { Server } from './server.js';

/** Its parts, and any option of `replicas`. By default it is a correct list with two clients. */
export interface TestApp extends Partial<Data> {
  Client?: typeof Client;
  Server?: typeof Server;
  [option: string]: any;
}

export const settled = (page: Client) => page.isSaved();

function actionOf(action: string, { sends = [], ...declared }: AppAction) {
  delete declared.apply;
  function run(page: Client, { token, args, target }: any) {
    const carried = { token, shown: page.read() };
    page.do({ action, args, target, ...Object.fromEntries(sends.map((field) => [field, carried[field]])) });
  }
  return { run, ...declared };
}

export function setUp(app: TestApp) {
  const {
    Client: Page = Client,
    Server: Backend = Server,
    initial,
    actions,
    ignore,
    ...options
  } = { ...LIST, ...app } as TestApp & Data;
  const data = { initial, actions };
  const spec = resolveOptions({
    clients: 2,
    // The World opens the pages, and restarts the server.
    open() {},
    read: (page: any) => page.read(),
    actions: Object.fromEntries(Object.entries(actions).map(([name, action]) => [name, actionOf(name, action)])),
    ...options,
  } as any);
  const inMemory = new MemoryWorlds({
    hasThirdParties: true,
    serve: ({ storage }) => new Backend(data, storage).http,
    async open() {
      const page = new Page(data);
      await page.open();
      return page;
    },
  });
  const made: World[] = [];
  const worlds: Worlds = {
    make: (options) => (made.push(inMemory.make(options)), made.at(-1)!),
    close: () => inMemory.close(),
  };
  return { spec, worlds, made, ignore: ignore ?? (() => false), driver: new ReplicasDriver(worlds, spec) };
}

async function withApp<T>(app: TestApp, body: (parts: ReturnType<typeof setUp>) => Promise<T>) {
  const parts = setUp(app);
  return body(parts).finally(() => parts.driver.close());
}

/**
 * Runs a written plan as a campaign would, after a run without faults that the app must pass.
 * `runs` counts the plan's run and those that followed it, and `ms` is how long the last of them took.
 */
export function run(app: TestApp, steps: readonly { kind: string }[], { rehearses = true } = {}) {
  return withApp(app, async ({ driver, spec, made, ignore }) => {
    const failed = rehearses && (await driver.rehearse({ ignore }));
    if (failed) throw new Error(`The run without faults fails: ${failed.failure.message}`);
    const { learned } = rehearses
      ? await driver.generate(await Dice.from(0), 0)
      : { learned: assumedOf(spec.pickable) };
    made.length = 0;
    const outcome = await driver.run(planOf(steps, spec.clients.length, learned), { purpose: 'search', ignore });
    const story = outcome.verdict === 'fail' ? driver.describe(outcome.plan) : undefined;
    return { ...resultOf(outcome, driver.coverage()), story, runs: made.length, ms: made.at(-1)!.clock.now() };
  });
}

/** As a replay does: with no run without faults before it. */
export const replay = (app: TestApp, steps: readonly { kind: string }[]) => run(app, steps, { rehearses: false });

/** The check that fails, or `pass`. */
export const verdictOf = async (app: TestApp, steps: readonly { kind: string }[]): Promise<string> =>
  (await run(app, steps)).check;

/** The run without faults alone. */
export function rehearse(app: TestApp) {
  return withApp(app, async ({ driver }) =>
    resultOf((await driver.rehearse()) ?? { verdict: 'pass' }, driver.coverage()),
  );
}

/** A campaign, with its failure made minimal if it `shrinks`. */
export function search(app: TestApp, { runs = 1, seed = 1, shrinks = false } = {}) {
  return withApp({ maxSteps: 30, ...app }, async ({ driver, ignore }) => {
    const settings = { seed, runs, budgetMs: Infinity, shrinkBudgetMs: 30_000, ignore };
    const { totals, coverage, found } = await searchPlans(driver, settings, { index: 0, of: 1 }, () => {});
    const failed = found && shrinks ? (await minimize(driver, found, settings)).failed : found;
    return { ...resultOf(failed ?? { verdict: 'pass' }, coverage), totals, coverage };
  });
}

const SCENE: GroupScene = {
  step: (_, body) => body(),
  failure: async (report) => new Error(scriptedFailureMessage(report)),
};

/** Runs a scripted test, which gets what stands for `replicas.launch`. */
export async function scripted<T>(app: TestApp, body: (launch: (options?: object) => Promise<any>) => Promise<T>) {
  const { worlds, spec } = setUp(app);
  let group: ScriptedGroup | undefined;
  async function launch(options?: object) {
    group = new ScriptedGroup(worlds, spec, SCENE, options);
    await group.start();
    return group;
  }
  return body(launch).finally(() => group?.close());
}

export const eventsOf = (trace: string): any[] =>
  trace
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
