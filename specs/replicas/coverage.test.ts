import { expect, test } from '@playwright/test';
import { Dice } from '../../src/search/dice.js';
import { SideBySide } from '../../src/replicas/run/side-by-side.js';
import { add, offline } from '../support/plans.js';
import { Client, Fetching, pollingEvery } from './support/client.js';
import { ADD, CARDS, FORM } from './support/data.js';
import { run, search, setUp } from './support/memory.js';
import { DropsResent, Server } from './support/server.js';

async function missingAtFirst(app: object) {
  const { driver } = setUp(app);
  await driver.rehearse().finally(() => driver.close());
  return driver.coverage().missing;
}

test('it asks for each fault that the traffic can feel, and each pair of actions at one place', async () => {
  const faults = ['cut', 'resend', 'slowConnect'];
  expect(await missingAtFirst({ ...FORM, faults })).toEqual([
    'cut never fired',
    'slowConnect never fired',
    'setTitle never raced with itself',
    'setOwner never raced with itself',
  ]);
  expect(await missingAtFirst({ Client: pollingEvery(500), faults, readOnly: [1] })).toEqual([
    'cut never fired',
    'resend never fired',
  ]);
});

test('but not for two actions that never have the same target', async () => {
  const withTitles = {
    ...CARDS.actions.remove,
    targets: (cards: any[]) => cards.map(({ title }) => title),
    apply: (cards: any[], op: any) => cards.filter(({ title }) => title !== op.target),
  };
  const missing = await missingAtFirst({ ...CARDS, actions: { ...CARDS.actions, withTitles }, faults: [] });
  expect(missing).toContain('remove never raced with rename');
  expect(missing.filter((line) => line.startsWith('withTitles'))).toEqual([
    'withTitles never raced with add',
    'withTitles never raced with itself',
  ]);
});

test('nor for those that only one client may do', async () => {
  const pin = { ...ADD, when: (_: unknown, { client }: any) => client === 0 };
  expect(await missingAtFirst({ actions: { add: ADD, pin }, faults: [] })).toEqual([
    'add never raced with itself',
    'pin never raced with add',
  ]);
});

test('a few plans complete it', async () => {
  const server = { restart() {}, advance() {} };
  const { check, coverage } = await search(
    { ...CARDS, server, faults: { resend: false, loseResponse: false }, maxSteps: 300 },
    { runs: 6 },
  );
  expect([check, coverage.missing]).toEqual(['pass', []]);
  expect(Math.min(...Object.values(coverage.faults), ...Object.values(coverage.actions))).toBeGreaterThan(0);
  expect(coverage.lines.join('\n')).toMatch(/Syncing took \d+ ms at the median/);
});

test('also where only a slow timer makes requests', async () => {
  class Reports extends Client {
    override open() {
      const report = () => void fetch('/events', { method: 'POST' }).catch(() => {});
      setTimeout(report, 80);
      setInterval(report, 20_000);
      return super.open();
    }
  }
  const faults = ['loseResponse', 'resend'];
  expect(await missingAtFirst({ Client: Reports, faults })).toContain('resend never fired');
  expect((await search({ Client: Reports, faults }, { runs: 5 })).coverage.missing).toEqual([]);
});

test('a fault with no edit at stake does not count, and the error says what to set', async () => {
  const { driver } = setUp({ faults: ['offline'] });
  await driver.rehearse();
  const plan = await driver.generate(await Dice.from(1), 0);
  await driver
    .run({ ...plan, steps: [{ kind: 'offline', client: 0, at: 0 }] }, { purpose: 'search' })
    .finally(() => driver.close());
  expect(driver.coverage()).toMatchObject({
    missing: ['offline never fired with an edit at stake', 'add never raced with itself'],
    unmet: expect.stringContaining('`faults: { offline: false }`'),
  });
});

test('a plan that the budget cut short is taken up again', async () => {
  const { driver } = setUp({ maxSteps: 300, readOnly: [1] });
  await driver.rehearse();
  const plan = await driver.generate(await Dice.from(1), 1);
  const { steps } = await driver.run(plan, { purpose: 'search', deadline: 0 }).finally(() => driver.close());
  // The faults that are missing come first.
  await driver.generate(await Dice.from(2), 2);
  const rest = await driver.generate(await Dice.from(3), 3);
  expect([steps, rest.steps.slice(-10)]).toEqual([1, plan.steps.slice(-10)]);
  expect(rest.steps.length).toBeLessThan(plan.steps.length);
});

test('a plan is aimed at two answers that pass each other, while the socket goes on', async () => {
  class TakesAnyAnswer extends Fetching {
    override open() {
      this.connect();
      this.socket!.onmessage = () => void this.refresh();
    }
    override onSnapshot(snapshot: any) {
      super.onSnapshot((this.snapshot = snapshot));
    }
  }
  const { check, plan } = await search(
    { Client: TakesAnyAnswer, faults: ['hold'], maxSteps: 64 },
    { runs: 12, shrinks: true },
  );
  expect(check).toBe('convergence');
  expect(plan.steps).toContainEqual(
    expect.objectContaining({ kind: 'hold', endpoint: 'GET /doc', release: 'newestFirst' }),
  );
});

test('and at a first sync that has half arrived', async () => {
  class InTwoParts extends Server {
    override greet(socket: any, isAgain: boolean) {
      socket.send(JSON.stringify({ isStart: true }));
      super.greet(socket, isAgain);
    }
  }
  class MuteInBetween extends Client {
    isMute = false;
    override onSnapshot(snapshot: any) {
      this.isMute = !!snapshot.isStart;
      if (!this.isMute) super.onSnapshot(snapshot);
    }
    override send(op: any) {
      if (!this.isMute) super.send(op);
    }
  }
  const app = { Client: MuteInBetween, Server: InTwoParts, faults: ['hold', 'offline'], maxSteps: 64 };
  const { check, plan } = await search(app, { runs: 12, shrinks: true });
  expect([check, plan.steps.find(({ kind }: any) => kind === 'hold').passing]).toEqual(['convergence', 1]);
});

test('later plans mostly leave out something that a known bug needs', async () => {
  const { driver } = setUp({ actions: { add: ADD, other: ADD }, faults: ['offline', 'cut'] });
  await driver.rehearse().finally(() => driver.close());
  const countOffline = async () => {
    let count = 0;
    for (let index = 10; index < 50; index++)
      count += Number(
        (await driver.generate(await Dice.from(index), index)).steps.some(({ kind }) => kind === 'offline'),
      );
    return count;
  };
  await countOffline();
  const before = await countOffline();
  driver.avoid(await run({ Server: DropsResent }, [offline(0), add(0)]));
  expect(await countOffline()).toBeLessThan(before * 0.6);
});

test('runs overlap only where each has an address of its own, and no callback can touch another', () => {
  const widthAfter = (app: object, ...runs: [address: string, runId: string, doc?: unknown][]) => {
    const sideBySide = new SideBySide(setUp(app).spec);
    for (const [address, runId, doc] of runs) sideBySide.noteAddress(address, { runId, doc });
    return sideBySide.width;
  };
  expect(widthAfter({}, ['/docs/abc', 'abc'])).toBe(2);
  expect(widthAfter({}, ['/docs/1', 'abc', { id: 1 }], ['/docs/2', 'def', { id: 2 }])).toBe(2);
  expect(widthAfter({}, ['/docs/1', 'abc', 1], ['/docs/1', 'def', 1])).toBe(1);
  expect(widthAfter({}, ['/docs/1', 'abc'], ['/docs/2', 'def'])).toBe(1);
  for (const shared of [{ setup() {} }, { teardown() {} }, { server: {} }])
    expect(widthAfter(shared, ['/docs/abc', 'abc'])).toBe(1);
});

test('a campaign with no token is warned that it cannot see a lost edit, unless it has a model', async () => {
  const counter = { initial: 0, actions: { like: { apply: (likes: number) => likes + 1 } } };
  expect((await search(counter)).warnings).toEqual([expect.stringContaining('No token was ever owed')]);
  expect((await search({ ...counter, model: { initial: 0, apply: (likes: number) => likes + 1 } })).warnings).toEqual(
    [],
  );
});
