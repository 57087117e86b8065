// What a failure tells: its actions and faults, what the pages said, its hint and its trace.
import { expect, test } from '@playwright/test';
import { judge, rankOf } from '../../src/replicas/checks/index.js';
import { Facts } from '../../src/replicas/history/facts.js';
import { resolveOptions } from '../../src/replicas/options.js';
import { seedFor } from '../../src/search/dice.js';
import { searchInMemory } from '../designs/memory.js';
import { MISTAKEN } from '../designs/mistaken.js';
import { optionsOf } from '../designs/options.js';
import { CHECKPOINT, act, add, fault, hold, offline } from '../support/plans.js';
import { Client, WipedByResync } from './support/client.js';
import { ADD, CARDS, DELETES, FORM, type Op } from './support/data.js';
import { eventsOf, rehearse, replay, run } from './support/memory.js';
import { AppliesAgain, DropsResent, NoCatchUp, Server } from './support/server.js';

test('it has the action that was harmed, and the faults on its clients since the last checkpoint', async () => {
  const steps = [fault('reload', 1), CHECKPOINT, fault('hide', 2), offline(1), act('setOwner', 1), act('setTitle', 0)];
  const { failure } = await run({ ...FORM, Server: DropsResent, clients: 3 }, steps);
  expect(failure).toMatchObject({ check: 'noLostEdit', actions: ['setOwner'] });
  expect(failure.faults).toContain('offline');
  expect(failure.faults).not.toContain('reload');
  const apart = await run({ Server: NoCatchUp, clients: 3 }, [fault('hide', 2), offline(1), add(0)]);
  expect(apart.failure).toMatchObject({ check: 'convergence', actions: ['add'], faults: ['offline'] });
  // Here it is client 0 that has missed the edit.
  const mirrored = await run({ Server: NoCatchUp }, [offline(0), add(1)]);
  expect(mirrored.failure).toMatchObject({ check: 'convergence', actions: ['add'], faults: ['offline'] });
});

test('it has the actions that raced with that one at its place', async () => {
  const toggle = {
    ...CARDS.actions.rename,
    removes: false,
    sends: [],
    apply: (cards: any[], { target }: Op) =>
      cards.map((card) => (card.id === target ? { ...card, title: `${card.title}!` } : card)),
  };
  const app = { actions: { ...CARDS.actions, toggle }, Server: DropsResent };
  const steps = (targetIndex: number) => [
    add(0),
    add(0),
    CHECKPOINT,
    offline(1),
    act('rename', 1),
    act('toggle', 0, { targetIndex }),
  ];
  expect((await run(app, steps(0))).failure.actions).toEqual(['rename', 'toggle']);
  expect((await run(app, steps(1))).failure.actions).toEqual(['rename']);
});

test('it shows the console errors of the clients concerned', async () => {
  class Complains extends Client {
    override onClose() {
      super.onClose();
      console.error('Lost the cursor');
    }
  }
  const { detail } = await run({ Client: Complains, Server: NoCatchUp, clients: 3 }, [
    fault('cut', 2),
    offline(1),
    add(0),
  ]);
  expect(detail).toContain('What the pages said:\n  client 1, console: "Lost the cursor"');
  expect(detail).not.toContain('client 2, console');
});

test.describe('a target', () => {
  test('is named in the story', async () => {
    const { story } = await run({ ...DELETES, Server: DropsResent }, [
      add(0),
      add(0),
      offline(1),
      act('remove', 1, { targetIndex: 3 }),
    ]);
    expect(story.at(-1)).toBe('client 1: remove on "med001"');
  });

  test('that is missing skips its step', async () => {
    expect(await run(DELETES, [act('remove', 0), add(0)])).toMatchObject({ check: 'pass', steps: 1, unfired: [0] });
  });

  test('that cannot be found is a mistake in the set-up', async () => {
    const actions = { add: ADD, remove: { targets: (items: any) => items.cards } };
    await expect(rehearse({ actions })).rejects.toThrow(
      '`targets` of the action "remove" must return a list, but gave undefined',
    );
  });
});

test.describe('a hint', () => {
  test('at `open` comes if no other page shows an edit, not even a new one', async () => {
    class KeepsToItself extends Client {
      override send() {}
    }
    expect((await rehearse({ Client: KeepsToItself })).hint).toMatch(
      /^This fails with no faults at all.*Check that `open` takes every client to the same document/,
    );
  });

  test('at `read` comes if the clients differ from the start', async () => {
    const read = (page: Client, { client }: any) => [client, page.read()];
    expect((await rehearse({ read })).hint).toContain('They differ from the start.');
  });

  test('at the set-up does not come for a bug that needs no fault', async () => {
    class Reverses extends Client {
      override do(op: Op) {
        super.do(op);
        this.read = () => super.read().toReversed();
      }
    }
    expect(await rehearse({ Client: Reverses, clients: 3 })).toMatchObject({
      check: 'convergence',
      hint: 'This fails with no faults at all.',
    });
  });

  test('does not come for a bug under a fault', async () => {
    expect(await run({ Server: NoCatchUp }, [offline(1), add(0)])).toMatchObject({
      check: 'convergence',
      hint: undefined,
    });
    expect(await run({ Client: WipedByResync }, [offline(0), add(0)])).toMatchObject({
      check: 'noLostEdit',
      hint: undefined,
    });
  });

  test('at `copies` comes only if the author showed them from the start', async () => {
    const twice = { ...ADD, apply: (items: string[], { token }: Op) => [...items, token, token] };
    expect((await rehearse({ actions: { add: twice } })).hint).toContain('give it `copies: 2`');
    const lostAck = [hold(0, 'down'), add(0), fault('cut', 0)];
    expect(await run({ Server: AppliesAgain }, lostAck)).toMatchObject({ check: 'noDuplicateEdit', hint: undefined });
  });

  test('at `readOnly` comes if no edit of one client ever reaches another', async () => {
    class IgnoresGuests extends Server {
      override receive(op: Op) {
        if (op.args !== 2) super.receive(op);
      }
    }
    const addAs = (page: Client, { token, client }: any) => page.do({ action: 'add', token, args: client });
    const app = { Server: IgnoresGuests, clients: 3, actions: { add: { ...ADD, run: addAs } } };
    expect((await rehearse(app)).hint).toContain('If it may only watch, list it in `readOnly`.');
    expect((await rehearse({ ...app, readOnly: [2] })).check).toBe('pass');
  });
});

test.describe('the trace', () => {
  test('tells an action that showed from one that never did, and from one that failed', async () => {
    const actions = {
      add: ADD,
      idle: { run() {} },
      broken: { run: () => Promise.reject(new Error('No such button')) },
    };
    const steps = [act('idle', 0), act('broken', 0), offline(1), add(0)];
    const { trace } = await replay({ actions, Server: NoCatchUp }, steps);
    const effects = eventsOf(trace).flatMap(({ type, effect }) => (type === 'action' ? effect : []));
    expect(effects).toEqual(['unshown', 'failed', 'shown']);
  });

  /** The events as the run recorded them, without what was changed for readers. */
  function historyIn(lines: any[]) {
    return lines.flatMap((event) => {
      if (event.type === 'fault') return { ...event, id: event.faultId };
      if (event.type !== 'action') return event;
      return event.givenToken === undefined ? [] : { ...event, token: event.givenToken };
    });
  }

  const NAMES = [
    'list-socket/neverResends',
    'list-socket/throwsOnReconnect',
    'list-sse-log/appliesRetriesAgain',
    'list-locked-when/staysLocked',
    'list-analytics-text/resyncWipesEdits',
    'counter-socket/appliesRetriesAgain',
    'fields-socket/resendsNewestFirst',
    'deletes-socket/resyncWipesEdits',
  ];

  for (const name of NAMES) {
    test(`is enough to judge ${name} again`, async () => {
      const { design } = MISTAKEN.find((each) => each.name === name)!;
      const { found } = await searchInMemory(design, { seed: seedFor(name), runs: 300, maxSteps: 30 });
      const [header, ...lines] = eventsOf(found!.trace!);
      const spec = resolveOptions({ ...optionsOf(design, () => {}), open() {} } as any);
      const events = historyIn(lines);
      // A run is judged where its plan ends. What it finds there stands, unless a check that comes first fails later.
      const end = events.findIndex(({ type }) => type === 'end');
      const atEnd = await judge(Facts.of(header.setup, events.slice(0, end)), spec, spec.checks);
      const outranking = spec.checks.filter((check) => !atEnd || rankOf(check) < rankOf(atEnd.check));
      const again = (await judge(Facts.of(header.setup, events), spec, outranking)) ?? atEnd;
      expect(again).toMatchObject({ check: found!.check, message: found!.message });
    });
  }
});

test('the first guess for a late joiner has the restart that lost the edit, however long ago', async () => {
  // It keeps its own copy, so only a new client sees what the server has forgotten.
  class Keeping extends Client {
    private readonly all = new Set<string>();
    override read = () => [...(super.read().forEach((item: string) => this.all.add(item)), this.all)].sort();
  }
  class Forgetful extends Server {
    constructor(data: any, storage: Map<unknown, any>) {
      super(data, storage);
      if (storage.has('doc')) storage.set('doc', { ...storage.get('doc'), state: [] });
    }
  }
  const app = { Client: Keeping, Server: Forgetful, server: { restart() {} } };
  const steps = [add(0), CHECKPOINT, { kind: 'serverRestart' }, CHECKPOINT, add(1), CHECKPOINT, add(0)];
  const { check, plan } = await run(app, steps);
  expect([check, plan.suspects]).toEqual(['lateJoiner', [0, 2, 6]]);
});
