// Which edits an app owes, and which it may take back.
import { expect, test } from '@playwright/test';
import { CHECKPOINT, act, add, fault, hold, offline } from '../support/plans.js';
import { Client, Posting, RollsBack, WipedByResync } from './support/client.js';
import { ADD, COUNTER, DELETES, type Op } from './support/data.js';
import { rehearse, run, settled, verdictOf } from './support/memory.js';
import { DropsResent, Server, type Snapshot } from './support/server.js';

const UNSENT = [offline(0), add(0)];
const claimsSaved = () => true;

test.describe('owed', () => {
  const UNSAVED_AT_CRASH = [hold(0, 'up'), add(0), fault('crash', 0)];

  test('an edit that dies with its page is owed only if the app promised', async () => {
    expect(await run({ settled }, UNSAVED_AT_CRASH)).toMatchObject({
      check: 'pass',
      waived: 'unsaved tokens lost with their page (1)',
    });
    expect((await run({ durable: true }, UNSAVED_AT_CRASH)).message).toContain('in a durable app');
    expect((await run({ settled: claimsSaved }, UNSAVED_AT_CRASH)).message).toContain('said that it was saved');
  });

  test('a write that dies with its page was not taken back', async () => {
    expect(await verdictOf({ Client: RollsBack, settled: claimsSaved }, UNSAVED_AT_CRASH)).toBe('noLostEdit');
  });

  test('a page that reloads itself may lose what it had not sent', async () => {
    class Reloads extends Client {
      override send(op: Op) {
        if (this.connections === 1) super.send(op);
        else setTimeout(() => location.reload(), 50);
      }
    }
    const model = { initial: [], apply: (items: string[], { token }: any) => [...items, token] };
    expect(await run({ Client: Reloads, model }, [fault('cut', 0), CHECKPOINT, add(0, { pace: 600 })])).toMatchObject({
      check: 'pass',
      waived: expect.stringContaining('unsaved tokens lost with their page (1)'),
    });
  });

  test('a server that forgets in a restart loses an edit', async () => {
    class Forgets extends Server {
      override readonly storage = new Map();
    }
    class Trusting extends Client {
      override onSnapshot(snapshot: Snapshot) {
        super.onSnapshot((this.snapshot = snapshot));
      }
    }
    const app = { Client: Trusting, Server: Forgets, server: { restart() {} } };
    expect((await run(app, [add(0), { kind: 'serverRestart' }])).message).toBe(
      '"kab000" is lost: client 0 showed "kab000" and another client showed it',
    );
  });
});

test.describe('a failed write', () => {
  test('excuses its edit, unless the app is durable or said that it was saved', async () => {
    const steps = [hold(0, 'up'), add(0), fault('cut', 0)];
    expect(await run({ Client: RollsBack }, steps)).toMatchObject({
      check: 'pass',
      waived: 'tokens taken back after a failed write (1)',
    });
    expect((await run({ Client: RollsBack, durable: true }, steps)).detail).toContain(
      'A `durable` app may not take an edit back.',
    );
    expect((await run({ Client: RollsBack, settled: claimsSaved }, steps)).detail).toContain(
      'said that all was saved while it showed the edit',
    );
  });

  test('excuses a removal that is taken back', async () => {
    const steps = [add(0), CHECKPOINT, hold(0, 'up'), act('remove', 0), fault('cut', 0)];
    expect(await verdictOf({ ...DELETES, Client: RollsBack }, steps)).toBe('pass');
    expect(await verdictOf({ ...DELETES, Client: RollsBack, durable: true }, steps)).toBe('noRevivedEdit');
  });

  test('excuses nothing once it has been sent again', async () => {
    expect(await verdictOf({ Client: Posting, Server: DropsResent }, UNSENT)).toBe('noLostEdit');
  });

  test('excuses no token but those that it carried', async () => {
    class SkipsNext extends RollsBack {
      hasFailed = false;
      override onFailure(op: Op) {
        this.takeBack(op);
        this.hasFailed = true;
      }
      override send(op: Op) {
        super.send({ ...op, isResent: this.hasFailed });
        this.hasFailed = false;
      }
    }
    const steps = [fault('httpError', 0, { status: 503 }), add(0), add(0)];
    expect((await run({ Client: SkipsNext, Server: DropsResent }, steps)).message).toContain('"pig002" is lost');
  });

  /** It gives a failed write up, but only once it has the server's state again. */
  class Refetches extends Posting {
    failed: Op[] = [];
    override onFailure = (op: Op) => void this.failed.push(op);
    override onSnapshot(snapshot: Snapshot) {
      super.onSnapshot(snapshot);
      for (const op of this.failed.splice(0)) this.takeBack(op);
    }
  }

  test('excuses a removal whose token only a beacon has carried', async () => {
    const { remove } = DELETES.actions;
    function run(page: Client, { token, target }: any) {
      page.do({ action: 'remove', target });
      navigator.sendBeacon('/events', token);
    }
    const app = { ...DELETES, actions: { add: ADD, remove: { ...remove, run } }, Client: Refetches };
    expect(await verdictOf(app, [add(0), CHECKPOINT, offline(0), act('remove', 0)])).toBe('pass');
  });

  test('excuses a token that a later write only names', async () => {
    const app = { Client: Refetches, actions: { add: { ...ADD, sends: ['token' as const, 'shown' as const] } } };
    const steps = [hold(0, 'down'), offline(0, { until: 3 }), add(0), add(0)];
    expect(await run(app, steps)).toMatchObject({
      check: 'pass',
      lessons: expect.stringContaining('"add" is taken back'),
    });
  });

  const ANALYTICS = [
    ['carries nothing', '/events', () => 'clicked'],
    ['goes to a third party', 'http://analytics.test/events', (op: Op) => op.token],
  ] as const;

  for (const [what, url, bodyOf] of ANALYTICS) {
    test(`that ${what} excuses nothing`, async () => {
      class Reports extends WipedByResync {
        override send(op: Op) {
          super.send(op);
          fetch(url, { method: 'POST', body: bodyOf(op) }).catch(() => {});
        }
      }
      expect(await verdictOf({ Client: Reports }, UNSENT)).toBe('noLostEdit');
    });
  }
});

test.describe('on a socket', () => {
  const givingUpAfter = (ms: number) =>
    class extends Client {
      override resend() {}
      override send(op: Op) {
        super.send(op);
        setTimeout(() => this.takeBack(op), ms);
      }
    };

  test('an app may take an edit back by itself, unless it is durable or said that it was saved', async () => {
    const app = { Client: givingUpAfter(500) };
    const steps = [offline(0), add(0, { pace: 1000 })];
    expect(await run(app, steps)).toMatchObject({
      check: 'pass',
      runs: 1,
      waived: 'tokens taken back because they could not be sent (1)',
    });
    expect(await verdictOf({ ...app, durable: true }, steps)).toBe('noLostEdit');
    expect(
      await verdictOf({ ...app, settled: claimsSaved }, [offline(0), add(0), fault('crash', 1, { pace: 1000 })]),
    ).toBe('noLostEdit');
  });

  test('so may one that has yet to notice that it is cut off', async () => {
    class RollsBackOnClose extends Client {
      override send(op: Op) {
        if (this.isConnected) super.send(op);
        else this.takeBack(op);
      }
      override onClose() {
        this.outbox = [];
        super.onClose();
      }
    }
    expect(await verdictOf({ Client: RollsBackOnClose }, [fault('cut', 0, { pace: 'now' }), add(0)])).toBe('pass');
  });

  test('so may one whose item is gone if all its edits get through', async () => {
    class RollsBackOnOpen extends Client {
      override onClose() {
        setTimeout(() => (this.outbox = []), 1);
        this.connect();
      }
      override resend() {}
    }
    const removal = [fault('halfOpen', 0), act('remove', 0, { pace: 'synced' }), CHECKPOINT];
    const steps = [add(0), CHECKPOINT, fault('halfOpen', 1), act('remove', 1, { pace: 'synced' }), ...removal];
    const { check, runs } = await run({ ...DELETES, Client: RollsBackOnOpen }, steps);
    expect([check, runs > 2]).toEqual(['pass', true]);
  });

  test('the model lets a client that was alone at a checkpoint give up an edit after it', async () => {
    const model = { initial: 0, apply: (count: number) => count + 1 };
    const app = { ...COUNTER, model, clients: 1, Client: givingUpAfter(5000) };
    const steps = [offline(0), act('increase', 0), CHECKPOINT, act('increase', 0, { pace: 6000 })];
    expect(await verdictOf(app, steps)).toBe('pass');
    expect(await verdictOf({ ...app, durable: true }, steps)).toBe('model');
  });

  test('if data arrived as the edit went, a run in which nothing reaches its author tells why it went', async () => {
    class Chatty extends Server {
      timer = setInterval(() => {
        const news = JSON.stringify({ ...this.snapshot, online: crypto.randomUUID() });
        for (const socket of this.sockets.clients) socket.send(news);
      }, 100);
    }
    const unanswered = [hold(0, 'up'), add(0, { pace: 3000 }), fault('cut', 0)];
    expect(await run({ Client: givingUpAfter(2500), Server: Chatty }, unanswered)).toMatchObject({
      check: 'pass',
      lessons: '"add" is taken back if it does not get through',
    });
    expect(await run({ Client: WipedByResync }, UNSENT)).toMatchObject({
      check: 'noLostEdit',
      detail: expect.stringContaining("did not take it back by itself: it went once the server's data arrived"),
    });
  });
});

test.describe('refusable', () => {
  const takingAtMost = (size: number) =>
    class extends Server {
      override apply = (items: string[], op: Op) => (items.length < size ? super.apply(items, op) : items);
    };
  const refusable = { add: { ...ADD, refusable: true } };

  test('an edit that the server refuses is lost, with a message that names the option', async () => {
    const { check, message } = await rehearse({ Server: takingAtMost(1) });
    expect(check).toBe('noLostEdit');
    expect(message).toContain('If the server refused it by a rule of the app, mark "add" as `refusable`');
    expect(await run({ Server: takingAtMost(1), actions: refusable }, [add(0), add(1)])).toMatchObject({
      check: 'pass',
      waived: expect.stringContaining('tokens that the server refused'),
    });
  });

  test('one that another client showed was not refused', async () => {
    class DropsAll extends Server {
      override apply = (items: string[], op: Op) => (op.isResent ? [op.token] : super.apply(items, op));
    }
    const { message } = await run({ Server: DropsAll, actions: refusable }, [add(0), offline(1), add(1)]);
    expect(message).toBe('"kab000" is lost: client 0 showed "kab000" and another client showed it');
  });

  test('unless the server passes edits on before it looks at them', async () => {
    class RefusesLate extends Server {
      override receive(op: Op) {
        super.receive(op);
        setTimeout(() => this.snapshot.state.length > 7 && super.receive({ id: `${op.id}!`, action: 'refuse' }), 3);
      }
      override apply = (items: string[], op: Op) =>
        op.action === 'refuse' ? items.slice(0, 7) : super.apply(items, op);
    }
    const steps = [
      add(0),
      add(0),
      add(0),
      add(0),
      add(0),
      add(0),
      add(0),
      add(0, { pace: 'now' }),
      add(1),
      add(0),
      add(1),
    ];
    expect(await verdictOf({ Server: RefusesLate, actions: refusable, always: { any: () => true } }, steps)).toBe(
      'pass',
    );
  });

  test('a loss under a fault does not name it', async () => {
    expect((await run({ Server: DropsResent }, UNSENT)).message).not.toContain('refusable');
  });
});
