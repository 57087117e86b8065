import { expect, test } from '@playwright/test';
import { CHECKPOINT, act, add, fault, hold, offline } from '../support/plans.js';
import { Client, Posting, RollsBack, WipedByResync, pause } from './support/client.js';
import { ADD, DELETES, type Op } from './support/data.js';
import { type TestApp, replay, run, settled, verdictOf } from './support/memory.js';
import { AppliesAgain, DropsResent, NoCatchUp, Server, type Snapshot } from './support/server.js';

class BrokenByReload extends Client {
  override open() {
    if (sessionStorage.getItem('visited')) this.read = () => JSON.parse('');
    sessionStorage.setItem('visited', 'yes');
    return super.open();
  }
}

class NoSnapshot extends Server {
  override greet() {}
}

class MuteAfterReconnect extends Client {
  override send(op: Op) {
    if (this.connections === 1) super.send(op);
  }
}

class ThrowsOnClose extends Client {
  override onClose() {
    super.onClose();
    throw new TypeError('socket closed');
  }
}

/** Each reconnect opens one more socket for presence, and none is ever closed. */
class Leaks extends Client {
  override onOpen() {
    super.onOpen();
    for (let left = this.connections; left > 0; left--) new WebSocket('/presence');
  }
}

/** It forgets an op once its write is answered, and shows the server's state only a moment later. */
class Flickers extends Posting {
  override async post(op: Op) {
    await super.post(op);
    this.takeBack(op);
  }
}

const LOST_ACK = [hold(0, 'down'), add(0), fault('cut', 0)];
const cuts = (amount: number) => Array.from({ length: amount }, () => fault('cut', 1));

const FIRING: [check: string, TestApp, { kind: string }[], message: string][] = [
  ['recovers', { Client: BrokenByReload }, [fault('reload', 1)], 'client 1 does not work once all faults are healed'],
  ['convergence', { Server: NoCatchUp }, [offline(1), add(0)], 'client 1 diverged from client 0'],
  [
    'noLostEdit',
    { Client: WipedByResync },
    [offline(0), add(0)],
    '"med001" is lost: client 0 showed "med001" and stayed open',
  ],
  ['noDuplicateEdit', { Server: AppliesAgain }, LOST_ACK, 'client 0 put "med001" in once, but it is there twice'],
  [
    'noRevivedEdit',
    { Server: DropsResent },
    [add(0), offline(1), act('remove', 1)],
    '"kab000" is back: client 1 took it out with "remove" and stayed open',
  ],
  ['lateJoiner', { Server: NoSnapshot }, [add(0)], 'the late joiner diverged from clients 0 and 1'],
  ['stillSyncs', { Client: MuteAfterReconnect }, cuts(1), 'which never reached client 0 and the late joiner'],
  ['noPageError', { Client: ThrowsOnClose }, cuts(1), 'client 1 had an uncaught error: TypeError: socket closed'],
  [
    'noConnectionLeak',
    { Client: Leaks },
    cuts(3),
    'client 1 gains connections to WebSocket /presence as it reconnects',
  ],
];

for (const [check, app, steps, message] of FIRING) {
  test(`${check} fires, unless it is turned off or the app is correct`, async () => {
    const failed = await (check === 'lateJoiner' ? replay : run)({ ...DELETES, ...app }, steps);
    expect(failed).toMatchObject({ check, message: expect.stringContaining(message) });
    expect((await replay({ ...DELETES, ...app, checks: { [check]: false } }, steps)).check).not.toBe(check);
    expect(await run(DELETES, steps)).toMatchObject({ check: 'pass', steps: steps.length });
  });
}

test('a run counts its steps, and those that changed the state', async () => {
  expect(await run({}, [...LOST_ACK, CHECKPOINT, offline(1), add(0)])).toMatchObject({
    check: 'pass',
    steps: 5,
    actions: 2,
  });
});

test('one more connection after the first reconnect is no leak', async () => {
  class OpensLazily extends Client {
    override onOpen() {
      if (this.connections > 1) new WebSocket('/sync');
    }
  }
  expect(await verdictOf({ Client: OpensLazily }, cuts(3))).toBe('pass');
});

test('an invariant fires, and the server is compared and its log shown', async () => {
  const invariants = {
    holds: () => {},
    short: (states: string[][]) => states.every((items) => items.length < 1) || 'too long',
  };
  expect(await replay({ invariants }, [add(0)])).toMatchObject({ check: 'invariant:short', message: 'too long' });
  const server = { read: () => [], log: () => 'first line\nlast line' };
  expect(await replay({ server }, [add(0)])).toMatchObject({
    message: 'the server diverged from clients 0 and 1',
    detail: expect.stringContaining("The server's log ends:\n  first line\n  last line"),
  });
});

test('states that never come to rest are called still changing', async () => {
  let reads = 0;
  const read = (page: Client, { client }: any) => (page.read().length > 0 && client ? ++reads : 0);
  expect((await replay({ read }, [add(0)])).message).toContain('still changing');
});

test.describe('always', () => {
  const always = {
    neverShrinks: (items: string[], previous: string[] = []) => items.length >= previous.length || 'shrank',
  };

  test('fires on a state under a fault, which no invariant sees', async () => {
    const holds = (items: string[]) => new Set(items).size === items.length;
    class DoublesWhileOffline extends Client {
      override read() {
        return navigator.onLine ? super.read() : [...super.read(), ...this.outbox.map(({ token }) => token)];
      }
    }
    const app = { Client: DoublesWhileOffline, invariants: { unique: (states: string[][]) => states.every(holds) } };
    expect(await verdictOf(app, [offline(0), add(0)])).toBe('pass');
    expect(await run({ ...app, always: { unique: holds } }, [offline(0), add(0)])).toMatchObject({
      check: 'always:unique',
      detail: "client 0 showed: [ 'med001', 'med001' ]\nand before that: []",
    });
  });

  test('gets the state before, but none from another page load', async () => {
    expect(await run({ Client: RollsBack, always }, [offline(0), add(0)])).toMatchObject({
      check: 'always:neverShrinks',
      message: 'shrank',
    });
    expect(await verdictOf({ always }, [hold(0, 'up'), add(0), fault('crash', 0)])).toBe('pass');
  });
});

test.describe('noFlicker', () => {
  const app = {
    Client: Flickers,
    Server: class extends Server {
      override receive(op: Op) {
        setTimeout(() => super.receive(op), op.isResent ? 500 : 0);
      }
    },
  };
  const steps = [offline(0), add(0)];

  test('is a warning, and fails once it is turned on', async () => {
    expect(await run(app, steps)).toMatchObject({
      check: 'pass',
      warnings: [
        expect.stringContaining('1 edit left a page and came back. To fail on that, set `checks: { noFlicker: true }`'),
      ],
    });
    expect((await run({ ...app, checks: { noFlicker: true } }, steps)).message).toContain(
      '"med001" left the page of client 0 and came back',
    );
  });

  test('lets pass what a page load explains', async () => {
    const reloaded = [add(0), hold(0, 'down'), fault('reload', 0), add(0)];
    expect(await verdictOf({ checks: { noFlicker: true } }, reloaded)).toBe('pass');
  });
});

test.describe('an unhandled rejection', () => {
  const rejecting = (error: Error, when: 'onClose' | 'onOpen') => ({
    Client: class extends Client {
      override [when]() {
        super[when]();
        if (when === 'onClose' || this.connections > 1) void Promise.reject(error);
      }
    },
  });

  test('is excused if the fault caused it', async () => {
    class Rethrows extends RollsBack {
      override onFailure(op: Op, error: unknown) {
        this.takeBack(op);
        throw error;
      }
    }
    expect((await run({ Client: Rethrows }, [offline(0), add(0)])).waived).toContain(
      'unhandled rejections that a fault caused (1)',
    );
    expect(await verdictOf(rejecting(new Error('Gave up'), 'onClose'), cuts(1))).toBe('pass');
  });

  test('is not if it is a mistake in the code, or comes once the fault is over', async () => {
    const mistake = new TypeError("Cannot read properties of undefined (reading 'socket')");
    expect(await run(rejecting(mistake, 'onClose'), cuts(1))).toMatchObject({
      check: 'noPageError',
      detail: expect.stringContaining('It came after a fault, but is no error of the network.'),
    });
    expect(await verdictOf(rejecting(new Error('Bad cursor'), 'onOpen'), cuts(1))).toBe('noPageError');
  });
});

test.describe('a client that cannot act at the end', () => {
  class StaysLocked extends Client {
    isLocked = false;
    override onClose() {
      super.onClose();
      this.isLocked = true;
    }
  }
  const actions = { add: { ...ADD, when: (page: StaysLocked) => !page.isLocked } };

  test('is dead if a new one can act, even if all the others are dead too', async () => {
    expect(await run({ Client: StaysLocked, actions }, [fault('cut', 0), fault('cut', 1)])).toMatchObject({
      check: 'stillSyncs',
      message: 'after the steps, client 0 can no longer act, though a newly opened client can',
    });
  });

  test('is not dead if it can act after a while', async () => {
    class UnlocksSlowly extends StaysLocked {
      override onSnapshot(snapshot: Snapshot) {
        super.onSnapshot(snapshot);
        void pause(2500).then(() => (this.isLocked = false));
      }
    }
    expect(await verdictOf({ Client: UnlocksSlowly, actions }, cuts(1))).toBe('pass');
  });

  test('is waived if the server refuses every write, and it takes its edit back', async () => {
    class Full extends Server {
      override answer = async () => 409;
    }
    expect(await replay({ Client: RollsBack, Server: Full }, cuts(1))).toMatchObject({
      check: 'pass',
      waived: expect.stringContaining('clients that could not change their state at the end (2)'),
    });
  });
});

test('an action or an `open` that cannot finish under a fault does not stop the plan', async () => {
  class Waiting extends Client {
    override async open() {
      super.open();
      while (!this.isConnected) await pause(10);
    }
  }
  async function addAndWait(page: Client, { token }: any) {
    page.do({ action: 'add', token });
    while (!settled(page)) await pause(10);
  }
  const steps = [add(0), hold(1, 'down'), fault('reload', 1), add(1), hold(0, 'up'), add(0, { pace: 3000 })];
  expect(await run({ Client: Waiting, actions: { add: { ...ADD, run: addAndWait } } }, steps)).toMatchObject({
    check: 'pass',
    steps: 5,
    waived: 'actions that could not complete (1)',
  });
});
