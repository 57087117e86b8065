// Correct apps that take their time, or a click, and broken ones that look like them.
import { expect, test } from '@playwright/test';
import { CallbackError } from '../../src/browser/callback.js';
import { Dice } from '../../src/search/dice.js';
import { CHECKPOINT, act, add, assumedOf, fault, hold, offline, planOf } from '../support/plans.js';
import { Client, Fetching, Posting, pause, pollingEvery } from './support/client.js';
import { ADD, type Op } from './support/data.js';
import { rehearse, replay, run, scripted, setUp, verdictOf } from './support/memory.js';
import { AppliesAgain, DropsResent, NoCatchUp, Server } from './support/server.js';

const MISSED_EDIT = [offline(1), add(0)];

/** An interval is not taken for a back-off, so this wait is not skipped. */
const reconnectingAfter = (ms: number) =>
  class extends Client {
    override onClose() {
      const timer = setInterval(() => (clearInterval(timer), this.connect()), ms);
    }
  };

class NeverReconnects extends Client {
  override onClose() {}
}

test.describe('a client without its connection', () => {
  test('is waited for beyond the grace, for a minute', async () => {
    expect(await verdictOf({ Client: reconnectingAfter(50_000) }, MISSED_EDIT)).toBe('pass');
    expect(
      await verdictOf({ Client: reconnectingAfter(50_000) }, [fault('cut', 1, { pace: 'now' })]),
      'also once the checks have passed',
    ).toBe('pass');
    expect(await run({ Client: reconnectingAfter(200_000) }, MISSED_EDIT)).toMatchObject({
      check: 'convergence',
      detail: expect.stringContaining('client 1 had not connected again'),
    });
  });

  test('is waited for if it closed that itself', async () => {
    class ClosesAfterWriting extends reconnectingAfter(20_000) {
      override send(op: Op) {
        super.send(op);
        if (op.token === 'pig002' && !op.isResent) this.socket!.close();
      }
    }
    expect(await verdictOf({ Client: ClosesAfterWriting }, [add(0), CHECKPOINT, add(1), add(0)])).toBe('pass');
  });

  test('is not waited for if it has no timer left', async () => {
    const { check, detail, ms } = await run({ Client: NeverReconnects }, MISSED_EDIT);
    expect(check).toBe('convergence');
    expect(detail).toContain('Its page had no timer due');
    expect(ms).toBeLessThan(10_000);
  });

  test('gets its minute once, if what could wake it cannot be fired', async () => {
    class RetriesInVain extends Client {
      override onClose() {
        setInterval(() => {}, 2000);
      }
    }
    const { driver, worlds, made } = setUp({ Client: RetriesInVain });
    const make = worlds.make.bind(worlds);
    worlds.make = (options) => {
      const world = make(options);
      const start = world.start.bind(world);
      const hasWorker = (device: any) => Object.assign(device, { pendingWork: () => 'unknown' });
      return Object.assign(world, { start: async (clients: number[]) => (await start(clients)).map(hasWorker) });
    };
    const plan = planOf(MISSED_EDIT, 2, { ...assumedOf(['add']), streams: 1 });
    const found: any = await driver.run(plan, { purpose: 'search' });
    const confirmed = await driver.run(found.plan, { purpose: 'confirm', hunting: 'convergence' });
    await driver.close();
    expect([found.verdict, confirmed.verdict]).toEqual(['fail', 'fail']);
    expect(made.map(({ clock }) => clock.now() > 60_000)).toEqual([false, true, false]);
  });

  test('has its back-off skipped, and not the timer that gives up', async () => {
    class GivesUp extends Client {
      giveUp?: NodeJS.Timeout;
      override onClose() {
        setTimeout(() => setTimeout(() => this.connect(), 100), 6000);
        this.giveUp = setTimeout(() => (this.read = () => ['gave up']), 8000);
      }
      override onOpen() {
        clearTimeout(this.giveUp);
        super.onOpen();
      }
    }
    const { check, ms } = await run({ Client: GivesUp }, [fault('cut', 1), add(1)]);
    expect(check).toBe('pass');
    expect(ms).toBeLessThan(6000);
  });
});

test.describe('a timer that was fired early', () => {
  class GivesUpSlowly extends reconnectingAfter(2000) {
    giveUp?: NodeJS.Timeout;
    override onClose() {
      super.onClose();
      this.giveUp = setTimeout(() => ((this.read = () => ['gave up']), void fetch('/telemetry')), 8000);
    }
    override onOpen() {
      clearTimeout(this.giveUp);
      super.onOpen();
    }
  }
  const steps = [fault('cut', 1), add(0)];

  test('makes a failure count only if it repeats with timers left alone', async () => {
    expect(await run({ Client: GivesUpSlowly }, steps)).toMatchObject({
      check: 'pass',
      waived: 'failures that did not repeat with all timers left alone (1)',
    });
    expect(await run({ Client: GivesUpSlowly, Server: NoCatchUp }, MISSED_EDIT)).toMatchObject({
      message: 'client 1 diverged from client 0',
      detail: expect.not.stringContaining('gave up'),
    });
  });

  test('is not blamed for a failure whose rerun could not start', async () => {
    let [runs, isSearching] = [0, false];
    const { driver, worlds, ignore } = setUp({ Client: GivesUpSlowly, Server: NoCatchUp });
    const make = worlds.make.bind(worlds);
    worlds.make = (options) => {
      const world = make(options);
      if (isSearching && ++runs === 2) world.start = () => Promise.reject(new CallbackError('a hiccup'));
      return world;
    };
    await driver.rehearse({ ignore });
    const { learned } = await driver.generate(await Dice.from(0), 0);
    isSearching = true;
    const { verdict } = await driver.run(planOf(MISSED_EDIT, 2, learned), { purpose: 'search', ignore });
    await driver.close();
    expect([verdict, runs > 2]).toEqual(['fail', true]);
  });

  test('is none of a scripted test', () =>
    scripted({ Client: GivesUpSlowly }, async (launch) => {
      const group = await launch();
      await group.clients[1].cut();
      await group.clients[0].act('add', { token: 'kab000' });
      expect(await group.converge()).toEqual(['kab000']);
    }));
});

test.describe('a poll', () => {
  for (const seconds of [5, 60]) {
    test(`of ${seconds} s is learned, and does not cost that long at each step`, async () => {
      const steps = [0, 1, 0, 1].flatMap((client) => [add(client), CHECKPOINT]);
      const { check, lessons, ms } = await run({ Client: pollingEvery(seconds * 1000) }, [...MISSED_EDIT, ...steps]);
      expect({ check, lessons }).toEqual({ check: 'pass', lessons: `syncing waits for a timer of ${seconds} s` });
      expect(ms).toBeLessThan(2 * seconds * 1000);
    });
  }

  test('whose delay is never the same is learned too', async () => {
    class Jitters extends Fetching {
      override async refresh() {
        await super.refresh();
        setTimeout(() => void this.refresh(), 5000 + 2000 * Math.random());
      }
    }
    expect(await run({ Client: Jitters }, MISSED_EDIT)).toMatchObject({
      check: 'pass',
      lessons: expect.stringContaining('timer of'),
    });
    expect(await verdictOf({ Client: Jitters, Server: DropsResent }, [offline(0), add(0)])).toBe('noLostEdit');
  });

  test('that stops after an error is a bug, and gets no hint at the set-up', async () => {
    class StopsOnError extends Fetching {
      hasFailed = false;
      override query() {
        return this.hasFailed
          ? Promise.reject(new Error('Stopped'))
          : super.query().catch((error: unknown) => ((this.hasFailed = true), Promise.reject(error)));
      }
    }
    const steps = [offline(1, { pace: 6000 }), add(0)];
    expect(await run({ Client: pollingEvery(5000, StopsOnError) }, steps)).toMatchObject({
      check: 'convergence',
      hint: undefined,
    });
  });

  test('to fall back on is waited for, though the socket is back', async () => {
    class FallsBack extends pollingEvery(30_000) {
      override open() {
        this.connect();
        return super.open();
      }
    }
    expect(await verdictOf({ Client: FallsBack, Server: NoCatchUp }, MISSED_EDIT)).toBe('pass');
  });
});

test.describe('a request', () => {
  /** After each reconnect it fetches the state, and again after a while if that fails. Other requests work meanwhile. */
  const refetching = (query: () => Promise<Response>, retryMs?: number) =>
    class extends Client {
      override onOpen() {
        query().then(
          async (response) => this.onSnapshot(await response.json()),
          () => {
            void fetch('/presence').catch(() => {});
            if (retryMs) setTimeout(() => this.onOpen(), retryMs);
          },
        );
      }
    };
  const QUERIES = {
    'a GET': () => fetch('/doc'),
    'a GraphQL query': () => fetch('/graphql', { method: 'POST', body: '{ doc }' }),
  };

  for (const [what, query] of Object.entries(QUERIES)) {
    test(`that failed is waited for, if it is ${what}`, async () => {
      const inUse = [add(0), fault('cut', 1), CHECKPOINT];
      const steps = [
        ...inUse,
        offline(1, { until: 6 }),
        add(0),
        fault('loseResponse', 1, { reads: true }),
        fault('cut', 0),
      ];
      expect(await verdictOf({ Client: refetching(query, 20_000), Server: NoCatchUp }, steps)).toBe('pass');
      expect(await run({ Client: refetching(query), Server: NoCatchUp }, steps)).toMatchObject({
        check: 'convergence',
        detail: expect.stringMatching(/client 1 had not sent (GET \/doc|POST \/graphql) again, which had failed/),
      });
    });
  }

  test('that the server is slow to answer is waited for beyond the grace', async () => {
    class Slow extends Server {
      override answer = (request: any, body: string) => pause(10_000).then(() => super.answer(request, body));
    }
    expect((await replay({ Client: Posting, Server: Slow }, [add(0)])).check).toBe('pass');
  });

  test('that is sent again is waited for before a pass, since it may double its edit', async () => {
    expect(await verdictOf({ Client: Posting, Server: AppliesAgain }, [fault('loseResponse', 0), add(0)])).toBe(
      'noDuplicateEdit',
    );
  });

  test('that failed before the last checkpoint is waited for, if an edit waits behind it', async () => {
    class InOrder extends Posting {
      private queue: Promise<unknown> = Promise.resolve();

      override send(op: Op) {
        const tryOnce = (): Promise<void> => this.post(op).catch(() => untilDate(Date.now() + 20_000).then(tryOnce));
        this.queue = this.queue.then(tryOnce);
      }
    }
    // Firing its timers early does not shorten this.
    const untilDate = async (time: number) => {
      while (Date.now() < time) await pause(1000);
    };
    const steps = [fault('loseResponse', 0), add(0), CHECKPOINT, add(0)];
    expect(await verdictOf({ Client: InOrder }, steps)).toBe('pass');
  });

  test('that keeps failing does not hold up the next step', () => {
    class KeepsFailing extends NeverReconnects {
      override onClose() {
        setInterval(() => fetch('/ops', { method: 'POST', body: 'no JSON' }).catch(() => {}), 200);
      }
    }
    return scripted({ Client: KeepsFailing, clients: 1 }, async (launch) => {
      const [client] = (await launch()).clients;
      await client.offline();
      await client.online();
      expect(await client.read()).toEqual([]);
    });
  });
});

test.describe('a click', () => {
  test('`refresh` makes a client fetch, and a hint names it', async () => {
    expect(await rehearse({ Client: Fetching })).toMatchObject({
      check: 'convergence',
      hint: expect.stringMatching(/only a reload brings agreement.*give `refresh`/),
    });
    expect(await verdictOf({ Client: Fetching, refresh: (page: Fetching) => page.refresh() }, MISSED_EDIT)).toBe(
      'pass',
    );
  });

  test('`refresh` is called once more before a failure, for an edit that has only just left', async () => {
    const lastAt = { refresh: 0, read: 0 };
    class NeverRetries extends Fetching {
      override onFailure() {}
    }
    const { check } = await replay(
      {
        Client: NeverRetries,
        refresh: (page: Fetching) => ((lastAt.refresh = Date.now()), page.refresh()),
        read: (page: Fetching) => ((lastAt.read = Date.now()), page.read()),
      },
      [offline(0), add(0)],
    );
    expect(check).toBe('convergence');
    expect(lastAt.read - lastAt.refresh).toBeLessThan(100);
  });

  for (const kind of ['offline', 'halfOpen']) {
    test(`\`reconnect\` is called once ${kind} has healed`, async () => {
      const reconnected: number[] = [];
      const reconnect = (page: Client, { client }: any) => (reconnected.push(client), page.connect());
      expect(await verdictOf({ Client: NeverReconnects, reconnect }, [fault(kind, 1), add(0)])).toBe('pass');
      expect(reconnected).toEqual([1]);
    });
  }

  test('`reconnect` is called again if its button was not there yet', async () => {
    let calls = 0;
    const reconnect = (page: Client) => ++calls > 1 && page.connect();
    expect(await verdictOf({ Client: NeverReconnects, reconnect }, MISSED_EDIT)).toBe('pass');
  });
});

test('an app that is slow to open may be as slow after a reload', async () => {
  class Slow extends Client {
    override open = () => pause(20_000).then(() => super.open());
  }
  expect(await verdictOf({ Client: Slow }, [fault('reload', 0)])).toBe('pass');
});

test('the socket of a second tab that has closed is not waited for', () =>
  scripted({ clients: 1, invariants: { never: () => false } }, async (launch) => {
    const group = await launch();
    await group.clients[0].newTab();
    await group.clients[0].offline();
    const message = await group.converge().catch(String);
    expect(message).toContain('never');
    expect(message).not.toContain('had not connected again');
  }));

test.describe('when a fault starts', () => {
  const leavingAfter = (ms: number) => ({
    add: {
      ...ADD,
      run: (page: Client, { token }: any) => void setTimeout(() => page.do({ action: 'add', token }), ms),
    },
  });

  test('without `cut`, going offline loses no acknowledgement', async () => {
    const steps = [fault('latency', 0, { maxMs: 100, seed: 1 }), act('add', 0, { pace: 100 }), offline(0)];
    expect(await verdictOf({ Server: AppliesAgain, faults: ['offline', 'latency'] }, steps)).toBe('pass');
  });

  test('a cut waits for the edit that a hold was set to catch', async () => {
    const steps = [hold(1, 'down'), add(0), fault('cut', 1, { pace: 'now' })];
    const { trace } = await replay({ Server: NoCatchUp, actions: leavingAfter(100) }, steps);
    expect(trace).toMatch(/"type":"drop".*"reason":"cut"/);
  });

  test('a hold lets the edit before it pass, though that is slow to leave', async () => {
    const invariants = { givesATrace: (states: string[][]) => states[0]!.length === 0 };
    const { trace } = await replay({ actions: leavingAfter(50), invariants }, [add(0), hold(0, 'up', { pace: 300 })]);
    expect(trace).toMatch(/"type":"send"[^\n]*kab000[^]*"fault":"hold"/);
  });

  test('the server restarts only once an opening page has its scripts', async () => {
    const events: string[] = [];
    class Loading extends Client {
      override open = () => pause(100).then(() => (events.push('open'), super.open()));
    }
    class Starting extends Server {
      started = events.push('start');
    }
    const steps = [fault('reload', 0, { pace: 'now' }), { kind: 'serverRestart' }];
    await replay({ Client: Loading, Server: Starting, clients: 1, server: { restart() {} } }, steps);
    expect(events.slice(0, 4)).toEqual(['start', 'open', 'open', 'start']);
  });
});
