import { expect, test } from '@playwright/test';
import { checkLinearizable, simulate } from 'playwright-faults/sim';
import { eventsOf, processWith, run } from './support.js';

/** Every node broadcasts a count each 100 ms, and notes `from@time` for what it gets. */
const chatter = {
  init(ctx) {
    ctx.setTimer('tick', 100);
    return { sent: 0, got: [] };
  },
  onTimer(ctx) {
    ctx.broadcast({ type: 'count', count: ++ctx.state.sent });
    ctx.setTimer('tick', 100);
  },
  onMessage: (ctx, from) => ctx.state.got.push(`${from}@${ctx.now()}`),
};
const gotBy = (options) =>
  run(chatter, { until: { simTime: 350 }, ...options }).nodes.map(({ state }) => state?.got.join(' '));

test('timers fire once, in the order of time and then of setting, unless replaced or cancelled', () => {
  const init = ({ setTimer, cancelTimer }) => {
    for (const [name, ms] of Object.entries({ replaced: 1, b: 20, a: 20, cancelled: 5, first: 0.5 }))
      setTimer(name, ms);
    setTimer('replaced', 30);
    cancelTimer('cancelled');
    return [];
  };
  const result = run({ init, onTimer: (ctx, name) => ctx.state.push(`${name}@${ctx.now()}`) }, { nodes: 1 });
  expect(result).toMatchObject({
    steps: 4,
    time: 30,
    nodes: [{ state: ['first@0.5', 'b@20', 'a@20', 'replaced@30'] }],
  });
});

test('a run ends at its time or its number of steps', () => {
  expect(run(chatter, { until: { simTime: 200 } })).toMatchObject({ steps: 6, time: 200, violation: null });
  expect(run(chatter, { until: { steps: 7 }, trace: false })).toMatchObject({ steps: 7, jsonl: '' });
});

test('the seed decides latencies, losses, duplicates and draws, each within its range and at its rate', () => {
  const init = (ctx) => {
    for (let sent = 0; sent < 2000; sent++) ctx.broadcast({ type: 'draw', die: ctx.randomInt(1, 6) });
    return {};
  };
  const traceOf = (seed) =>
    run({ init }, { seed, network: { latency: [3, 5], dropRate: 0.25, duplicateRate: 0.5 } }).jsonl;
  const trace = traceOf(1);
  expect(traceOf(1)).toBe(trace);
  expect(eventsOf(traceOf(2 ** 32 + 1), 'drop')).not.toEqual(eventsOf(trace, 'drop'));
  expect(new Set(eventsOf(trace, 'deliver').map(({ t }) => t))).toEqual(new Set([3, 4, 5]));
  expect(new Set(eventsOf(trace, 'send').map(({ data }) => data.die))).toEqual(new Set([1, 2, 3, 4, 5, 6]));
  expect(eventsOf(trace, 'drop').length / 4000).toBeCloseTo(0.25, 1);
  expect(eventsOf(trace, 'deliver').filter(({ duplicate }) => duplicate).length / 3000).toBeCloseTo(0.5, 1);
});

test('losing one message shifts the latency of no other', () => {
  const network = { latency: [1, 40] };
  const [whole] = gotBy({ network });
  const [lossy] = gotBy({ network, steps: [{ kind: 'drop', at: 0, from: 2, to: 1, type: 'count' }] });
  expect(lossy.split(' ')).toEqual(whole.split(' ').slice(1));
});

test('a step delays or doubles the one message that it names', () => {
  const message = { at: 150, from: 2, to: 1, type: 'count', byMs: 7 };
  expect(gotBy({ steps: [{ kind: 'latency', ...message }] })[0]).toBe('2@110 2@217 2@310');
  expect(gotBy({ steps: [{ kind: 'duplicate', ...message }] })[0]).toBe('2@110 2@210 2@217 2@310');
});

test('partitions stop what is sent and what is in flight; they may be one-way, and overlap', () => {
  const cut = (...partitions) => gotBy({ network: { partitions } });
  const groups = [[1], [2]];
  expect(cut({ groups, start: 105, end: 205 })).toEqual(['2@310', '1@310']);
  expect(cut({ groups: [[1]], start: 100, end: 200 })).toEqual(['2@210 2@310', '1@210 1@310']);
  expect(cut({ from: [1], to: [2], start: 0, end: Infinity })).toEqual(['2@110 2@210 2@310', '']);
  expect(cut({ groups, start: 0, end: 150 }, { groups, start: 50, end: 250 })).toEqual(['2@310', '1@310']);
});

test('a frozen node handles what it missed when it thaws, in order, unless it crashes first', () => {
  const freezes = [{ node: 1, start: 105, end: 250 }];
  expect(gotBy({ faults: { freezes } })).toEqual(['2@250 2@250 2@310', '1@110 1@260']);
  expect(gotBy({ faults: { freezes, crashes: [{ node: 1, at: 220, restartAt: 230 }] } })[0]).toBe('2@310');
});

test('skew moves the clock of one node, and none of its timers', () => {
  const clockSkews = [{ node: 1, at: 150, byMs: -1000 }];
  expect(gotBy({ faults: { clockSkews } })).toEqual(['2@110 2@-790 2@-690', '1@110 1@210 1@310']);
});

test('a crash loses timers, class fields and all state but the persistent fields', () => {
  const calls = [];
  class Forgetful {
    persistent = ['kept'];
    field = 0;
    init() {
      calls.push('init');
      return { kept: new Map(), lost: 0 };
    }
    onRequest(ctx) {
      this.field++;
      ctx.state.kept.set('k', 1n);
      ctx.state.lost++;
      ctx.setTimer('stale', 100);
    }
    onTimer = () => calls.push('timer');
    onRestart = (ctx, persisted) => calls.push({ field: this.field, state: ctx.state, persisted });
  }
  const whileDown = [];
  run(
    {},
    {
      nodes: 1,
      process: Forgetful,
      requests: [
        { node: 1, at: 1 },
        { node: 1, at: 15 },
      ],
      faults: { crashes: [{ node: 1, at: 10, restartAt: 20 }] },
      invariants: { watch: ({ time, nodes }) => time !== 15 || whileDown.push({ ...nodes[0] }) > 0 },
    },
  );
  const kept = new Map([['k', 1n]]);
  expect(calls).toEqual(['init', 'init', { field: 0, state: { kept, lost: 0 }, persisted: { kept } }]);
  expect(whileDown).toEqual([{ id: 1, crashed: true, state: null }]);
});

test('a crash between two sends keeps the first send, and the disk as it was then', () => {
  const onRequest = (ctx) => {
    ctx.state.disk = 'before';
    try {
      ctx.broadcast({ type: 'news' });
    } catch {
      // Catching the crash must not bring the node back.
    }
    ctx.state.disk = 'after';
    ctx.broadcast({ type: 'more' });
  };
  const { jsonl, nodes } = run(
    { persistent: ['disk'], onRequest },
    {
      nodes: 3,
      requests: [{ node: 1, at: 5 }],
      faults: { crashes: [{ node: 1, at: 0, afterSends: 1, restartAt: 50 }] },
    },
  );
  expect(eventsOf(jsonl, 'send')).toMatchObject([{ to: '2', label: 'news' }]);
  expect(nodes[0].state).toEqual({ disk: 'before' });
});

test('what a handler makes of its own crash is no failure, but an error in a constructor is', () => {
  const wrapping = (ctx) => {
    try {
      ctx.broadcast({ type: 'news' });
    } catch (cause) {
      throw new Error('send failed', { cause });
    }
    return {};
  };
  const options = {
    nodes: 3,
    requests: [{ node: 1, at: 5 }],
    faults: { crashes: [{ node: 1, at: 0, afterSends: 1, restartAt: 50 }] },
  };
  for (const handler of ['init', 'onRequest']) {
    const { violation, jsonl } = run({ onRequest() {}, [handler]: wrapping }, options);
    expect([violation, eventsOf(jsonl, 'fault').length]).toEqual([null, 1]);
  }
  class Broken {
    field = JSON.parse('');
  }
  expect(run({}, { process: Broken }).violation.detail).toContain('threw in its constructor');
});

test('after a crash in the first init, the next start is a first start', () => {
  const restarts = [];
  const init = (ctx) => {
    ctx.broadcast({ type: 'hello' });
    return { log: [] };
  };
  const onRestart = (ctx, persisted) => restarts.push([ctx.now(), persisted]);
  const crashes = [
    { node: 1, at: 0, afterSends: 1, restartAt: 10 },
    { node: 1, at: 20, restartAt: 30 },
    { node: 1, at: 30, afterSends: 1, restartAt: 40 },
  ];
  run({ persistent: ['log'], init, onRestart }, { nodes: 3, faults: { crashes } });
  expect(restarts).toEqual([[40, { log: [] }]]);
});

test('ctx.crash() ends the handler, and the node stays down', () => {
  const onTimer = (ctx) => {
    if (ctx.me === 1) ctx.crash();
    chatter.onTimer(ctx);
  };
  const { nodes, violation } = run({ ...chatter, onTimer });
  expect([violation, nodes[0].crashed, nodes[1].state.got]).toEqual([null, true, []]);
});

test('nodes may have different classes', () => {
  const process = [processWith(chatter), processWith({ onMessage: (ctx, from) => ctx.send(from, { type: 'echo' }) })];
  expect(
    gotBy({
      process: process.with(
        1,
        class extends process[1] {
          init = () => ({ got: [] });
        },
      ),
    }),
  ).toEqual(['2@120 2@220 2@320', '']);
});

const sending = (payload) => ({
  init(ctx) {
    if (ctx.me === 1) ctx.send(2, { type: 'data', payload });
    return { got: [] };
  },
});

test('a message arrives intact, and shares nothing with its sender or its duplicate', () => {
  const make = () => ({
    bytes: Uint8Array.of(1, 255),
    buffer: Buffer.from('ab'),
    map: new Map([[{ key: 1n }, new Set([[NaN, undefined]])]]),
    date: new Date(5),
    odd: JSON.parse('{"__proto__":{"a":1},"constructor":2,"$type":"x"}'),
  });
  const sent = make();
  const onMessage = (ctx, from, { payload }) => {
    expect(payload).toStrictEqual({ ...make(), odd: expect.anything() });
    expect(JSON.stringify(payload.odd)).toBe(JSON.stringify(make().odd));
    payload.bytes[0] = payload.buffer[0] = ctx.state.got.push('one');
    for (const set of payload.map.values()) set.clear();
  };
  const { violation, nodes } = run({ ...sending(sent), onMessage }, { network: { duplicateRate: 1 } });
  expect([violation, nodes[1].state.got.length, sent]).toEqual([null, 2, make()]);
});

test('what cannot travel or be stored is an error that names its path', () => {
  const circular = {};
  circular.self = circular;
  expect(() => run(sending({ list: [1, () => {}] }))).toThrow('message.payload.list[1] is a function');
  expect(() => run(sending(new Map([['when', new URL('a:b')]])))).toThrow('message.payload.when is an instance of URL');
  expect(() => run(sending(circular))).toThrow(/message\.payload\.self\.self.* is circular/);
  const hoarder = { persistent: ['disk'], init: () => ({ disk: [Symbol('s')] }) };
  expect(() => run(hoarder, { faults: { crashes: [{ node: 1, at: 1 }] } })).toThrow('state.disk[0] is a symbol');
});

test('a handler that throws is a violation with a trace', () => {
  const { violation, jsonl } = run({ ...chatter, onMessage: (ctx) => ctx.send(9, { type: 'lost' }) });
  expect(violation).toMatchObject({ invariant: 'noHandlerError', time: 110, step: 3 });
  expect(violation.detail).toContain('Node 2 threw in onMessage: There is no node 9');
  expect(eventsOf(jsonl).at(-1)).toMatchObject({ type: 'violation', check: 'noHandlerError', lanes: ['2'] });
  expect(run({ init: (ctx) => ctx.setTimer('t', NaN) }).violation.detail).toContain('threw in init');
});

test('invariants come as a list, a record or a function, and fail by a string, false or a throw', () => {
  const isLate = ({ time }) => time >= 200;
  const forms = [
    [{ name: 'early', check: (world) => (isLate(world) ? 'late' : null) }],
    { early: (world) => !isLate(world) },
    () => ({ early: (world) => expect(isLate(world)).toBe(false) }),
  ];
  for (const invariants of forms) {
    expect(run(chatter, { invariants }).violation).toMatchObject({ invariant: 'early', step: 5, time: 200 });
  }
  const steps = [];
  run(chatter, {
    until: { steps: 10 },
    invariants: [{ name: 'rare', every: 4, check: ({ step }) => void steps.push(step) }],
  });
  expect(steps).toEqual([0, 4, 8, 10]);
});

test('an eventually counts only after the last fault, and gets its grace even past the end', () => {
  const faults = { freezes: [{ node: 1, start: 500, end: 900 }] };
  const failureOf = (holds, graceMs) => run(chatter, { faults, eventually: { holds }, graceMs }).violation?.detail;
  expect(failureOf(({ time }) => time < 900)).toBe(
    '"holds" did not come true within 1000 ms of the last step, at 900 ms.',
  );
  expect(failureOf(({ time }) => time >= 1800)).toBeUndefined();
  expect(failureOf(({ time }) => time >= 1000, 50)).toContain('within 50 ms');
  expect(failureOf(() => {})).toContain('It returned nothing');
});

test('a request that waits for ever at a frozen node does not keep an eventually from being met', () => {
  const faults = { freezes: [{ node: 1, start: 5, end: Infinity }] };
  const options = { faults, requests: [{ node: 1, at: 10, request: 1 }], eventually: { always: () => true } };
  expect(run({ onRequest() {} }, options).violation).toBeNull();
});

test('with no time to go by, the grace of an eventually is counted in events from the last fault', () => {
  const faults = { freezes: [{ node: 1, start: 50, end: 5000 }] };
  const resultOf = (holds) => run(chatter, { until: { steps: 10 }, faults, eventually: { holds }, trace: false });
  expect(resultOf(({ time }) => time > 100_000).violation).toBeNull();
  const { violation, steps } = resultOf(() => false);
  expect(violation.detail).toBe('"holds" did not come true within 100000 events of the last step, at 5000 ms.');
  expect(steps).toBeLessThan(101_000);
});

test('time does not stand still for a long backlog, or for the answers to it', () => {
  const flooder = {
    init(ctx) {
      for (let sent = 0; ctx.me === 2 && sent < 110_000; sent++) ctx.send(1, { type: 'ask' });
      return {};
    },
    onMessage: (ctx, from) => ctx.me === 1 && ctx.send(from, { type: 'answer' }),
  };
  for (const ms of [0, 10]) {
    const faults = { freezes: [{ node: 1, start: 0, end: 500 }] };
    const result = run(flooder, { faults, network: { latency: [ms, ms] }, trace: false });
    expect(result).toMatchObject({ violation: null, time: 500 + ms, steps: 220_002 });
  }
});

test('a run that never ends hits a stated limit', () => {
  const again = (ms) => ({ init: (ctx) => ctx.setTimer('t', ms) ?? {}, onTimer: (ctx) => ctx.setTimer('t', ms) });
  const { violation } = run(again(0), { trace: false });
  expect(violation).toMatchObject({ invariant: 'terminates', detail: expect.stringContaining('100000 events') });
  expect(() => run(again(1), { until: {}, trace: false })).toThrow('has not ended after 200000 events');
  const flood = (ctx) => {
    for (;;) ctx.broadcast({ type: 'more' });
  };
  expect(run({ init: flood }, { trace: false }).violation.detail).toContain('2000000 messages are in flight');
});

test('a recorded history goes to checkLinearizable', () => {
  const onRequest = (ctx, input) => {
    if (input !== 'read') ctx.state.value = input;
    ctx.complete(ctx.invoke(input), ctx.state.value);
  };
  const requests = [
    { node: 1, at: 1, request: 7 },
    { node: 2, at: 2, request: 'read' },
  ];
  const { history } = run({ onRequest }, { requests });
  const step = (state, { input, output }) =>
    input !== 'read' ? { state: input } : output === state ? { state } : null;
  expect(history[0]).toEqual({ node: 1, input: 7, output: 7, start: 1, end: 1 });
  expect(checkLinearizable({ initial: undefined, step }, history).unplaceable).toBe(1);
});

test('mistakes in the options are named', () => {
  const mistakes = [
    [{ netwrk: {} }, 'Did you mean "network"?'],
    [{ network: { latency: [5, 1] } }, 'simulate.network.latency must be [min, max]'],
    [{ network: { dropRate: 2 } }, 'dropRate must be a number from 0 to 1'],
    [{ network: { partitions: [{ groups: [[1], [1, 2]], start: 0, end: 1 }] } }, 'has node 1 twice'],
    [{ faults: { crashes: [{ node: 3, at: 0 }] } }, 'crashes[0].node must be a whole number from 1 to 2'],
    [{ faults: { crashes: [{ node: 1, at: 5, restartAt: 4 }] } }, 'restartAt is 4, which is before'],
    [{ process: [processWith({})] }, 'lists 1 class for 2 nodes'],
    [{ process: class {} }, 'has no init method'],
    [
      {
        process: class {
          persistant = ['term'];
          init = () => ({ term: 0 });
        },
      },
      'named "persistant". Did you mean "persistent"?',
    ],
    [
      {
        process: class {
          init = (ctx) => ctx.setTimer('tick', 1);
        },
      },
      'has no onTimer method',
    ],
    [{ requests: [{ node: 1, at: 0, request: 1 }] }, 'has no onRequest'],
    [{ steps: [{ kind: 'freeze', at: 0, node: 3 }] }, 'step 1 names node 3'],
    [{ steps: [{ kind: 'latency', at: 0, from: 1, to: 2, type: 't' }] }, "required property 'byMs'"],
    [{ steps: [{ kind: 'crash', at: 0, node: 1, restartAt: 5 }] }, 'A step heals at "until"'],
    [{ process: Object.assign(processWith({}), { persistent: ['term'] }) }, 'must not be static'],
    [{ invariants: async () => ({ never: () => false }) }, 'invariants() must be a plain object'],
    [{ invariants: new Map([['never', () => false]]) }, 'invariants must be a plain object'],
    [{ eventually: { agree: () => 'they differ' } }, 'must return true or false'],
    [{ invariants: { slow: async () => true } }, 'must be synchronous'],
    [{ process: processWith({ ...chatter, onTimer: async () => {} }) }, 'onTimer returned a promise'],
  ];
  for (const [options, message] of mistakes) expect(() => run(chatter, options)).toThrow(message);
  expect(() => simulate()).toThrow('simulate must be an object');
});
