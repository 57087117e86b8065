// Mistakes that only time brings out. Each is found by a search with no hint, and passes once it is mended.
import { expect, test } from '@playwright/test';
import { CHECKPOINT, act, add, fault } from '../support/plans.js';
import { Client, Posting, pollingEvery } from './support/client.js';
import { ADD, type Op } from './support/data.js';
import { replay, run, scripted, search, setUp, verdictOf } from './support/memory.js';
import { Server } from './support/server.js';

const kindsOf = ({ steps }: any) => steps.map(({ kind }: any) => kind);

test('an outage outlasts the retries that an app makes while it takes itself to be online', async () => {
  class GivesUp extends Posting {
    override onFailure(op: Op, error: unknown) {
      if (!op.isResent || !navigator.onLine) super.onFailure(op, error);
    }
  }
  const faults = ['offline', 'outage'];
  const { check, plan } = await search({ Client: GivesUp, faults }, { runs: 5, shrinks: true });
  expect([check, ...kindsOf(plan)]).toEqual(['convergence', 'outage', 'action']);
  expect(await verdictOf({ Client: GivesUp }, [fault('outage', 0, { forMs: 1000 }), add(0)])).toBe('pass');
  expect((await search({ Client: Posting, faults }, { runs: 5 })).check).toBe('pass');
});

test('a connection that is slow to open outlasts a timeout', async () => {
  class TimesOutForGood extends Client {
    override connect() {
      super.connect();
      const socket = this.socket!;
      setTimeout(() => socket.readyState === WebSocket.CONNECTING && ((socket.onclose = null), socket.close()), 4000);
    }
  }
  const { check, plan } = await search({ Client: TimesOutForGood }, { runs: 8, shrinks: true });
  expect([check, ...kindsOf(plan)]).toEqual(['convergence', 'slowConnect', 'action']);
  expect((await search({ faults: ['slowConnect'] }, { runs: 3 })).coverage.missing).toEqual([]);
});

test('an event stream that is read with `fetch` is slow to open too', async () => {
  class Streams extends Server {
    override handle(request: any, response: any) {
      if (request.url !== '/news') return super.handle(request, response);
      response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    }
  }
  class Listens extends pollingEvery(500) {
    override open() {
      void this.listen();
      return super.open();
    }
    async listen() {
      await fetch('/news')
        .then((response) => response.text())
        .catch(() => {});
      setTimeout(() => void this.listen(), 100);
    }
  }
  const { coverage } = await search({ Client: Listens, Server: Streams, faults: ['slowConnect'] }, { runs: 1 });
  expect(coverage.faults.slowConnect).toBeGreaterThan(0);
});

test.describe('timePasses', () => {
  const LIFETIME_MS = 600_000;

  /** A socket needs a pass, which says when it expires. */
  function appWith(renews: (client: Client & { renew(): void }) => unknown) {
    let aheadMs = 0;
    class Checks extends Server {
      override greet(socket: any, isAgain: boolean) {
        const send = socket.send.bind(socket);
        socket.send = (data: string) => (socket.isValid ? send(data) : undefined);
        socket.removeAllListeners('message').on('message', (data: Buffer) => {
          const message = JSON.parse(data.toString());
          if (!message.expires) return socket.isValid && this.receive(message);
          socket.isValid = message.expires > Date.now() + aheadMs;
          super.greet(socket, isAgain);
        });
      }
    }
    class Passing extends Client {
      expires = 0;
      renew() {
        this.expires = Date.now() + LIFETIME_MS;
      }
      override open() {
        this.renew();
        renews(this);
        return super.open();
      }
      override onOpen() {
        this.socket!.send(JSON.stringify({ expires: this.expires }));
        super.onOpen();
      }
    }
    return { Client: Passing, Server: Checks, server: { advance: (ms: number) => (aheadMs += ms) } };
  }

  test('finds a pass that is never renewed', async () => {
    const { check, plan } = await search(
      appWith(() => {}),
      { runs: 8, shrinks: true },
    );
    expect([check, kindsOf(plan)[0]]).toEqual([expect.stringMatching(/convergence|stillSyncs/), 'timePasses']);
  });

  test('fires the timer that renews it, and later runs start as far ahead as the server is', async () => {
    const app = appWith((client) => setInterval(() => client.renew(), LIFETIME_MS / 2));
    const { check, coverage } = await search({ ...app, faults: ['timePasses', 'cut'] }, { runs: 8 });
    expect([check, coverage.faults.timePasses! > 2]).toEqual(['pass', true]);
  });

  test("leaves the server's clock ahead by hours, and not by days", async () => {
    let aheadMs = 0;
    const server = { advance: (ms: number) => (aheadMs += ms) };
    await search({ server, faults: ['timePasses', 'cut'], maxSteps: 100 }, { runs: 12 });
    expect(aheadMs / 3_600_000).toBeGreaterThanOrEqual(6);
    expect(aheadMs / 3_600_000).toBeLessThanOrEqual(12);
  });

  test('is on only with `server.advance`, unless it is asked for', () => {
    const apps = [{}, { server: { advance() {} } }, { faults: { timePasses: true } }];
    expect(apps.map((app) => 'timePasses' in setUp(app).spec.faults)).toEqual([false, true, true]);
  });
});

test.describe('an action in two halves', () => {
  /** It writes back the list as it was when the user began. */
  const draft = {
    sends: ['token' as const],
    apply: (items: string[], { token, args }: Op) => [...(args ?? items), token],
    begin: (page: any) => (page.draft = page.read()),
    finish: (page: any, { token }: any) => page.do({ action: 'draft', token, args: page.draft }),
  };
  const actions = { add: ADD, draft };

  test("is left unfinished over another client's edit", async () => {
    const { check, plan } = await search({ actions, faults: [] }, { shrinks: true });
    expect([check, plan.steps]).toMatchObject([
      'noLostEdit',
      [{ action: 'draft', until: expect.any(Number) }, { action: 'add' }],
    ]);
    expect((await run({ actions }, [act('draft', 0, { until: 2 }), add(1)])).story[0]).toContain(
      'left unfinished until the end',
    );
  });

  test('is in doubt if its page ends first', async () => {
    const steps = [act('draft', 0, { until: 9 }), add(1), fault('reload', 0), CHECKPOINT, add(0)];
    expect(await run({ actions }, steps)).toMatchObject({
      check: 'pass',
      waived: 'actions that could not complete (1)',
    });
  });

  test('owes no draft', async () => {
    class ShowsDraft extends Client {
      draft: string[] = [];
      override read() {
        return [...(super.read() as string[]), ...this.draft];
      }
    }
    const discarded = {
      ...draft,
      begin: (page: any, { token }: any) => (page.draft = [token]),
      finish(page: any) {
        page.draft = [];
        throw new Error('The form has closed.');
      },
    };
    const app = { Client: ShowsDraft, actions: { add: ADD, draft: discarded } };
    expect(await verdictOf(app, [act('draft', 0, { until: 2 }), add(1)])).toBe('pass');
  });

  test('can be scripted, and needs both halves', async () => {
    await scripted({ actions }, async (launch) => {
      const group = await launch();
      const [ann, bob] = group.clients;
      await expect(ann.begin('add')).rejects.toThrow('"add" has no `begin` and `finish`');
      await ann.begin('draft');
      await bob.act('add');
      await ann.finish();
      await expect(group.converge()).rejects.toThrow('noLostEdit');
    });
    expect(() => setUp({ actions: { draft: { ...draft, finish: undefined } } })).toThrow('"finish"');
  });
});

test('a tab stays hidden until the last of two `hide` faults has healed', async () => {
  const log: string[] = [];
  class Tells extends Client {
    override open() {
      for (const type of ['blur', 'focus']) addEventListener(type, () => log.push(type));
      return super.open();
    }
    override do(op: Op) {
      log.push('edit');
      super.do(op);
    }
  }
  await replay({ Client: Tells }, [fault('hide', 0, { until: 2 }), fault('hide', 0, { until: 3 }), add(1), add(1)]);
  expect(log.slice(0, 4)).toEqual(['blur', 'edit', 'focus', 'edit']);
});
