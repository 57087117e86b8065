import { expect, test } from '@playwright/test';
import * as fc from 'fast-check';
import { abdInvariants } from 'playwright-faults/protocols';
import { simulate } from 'playwright-faults/sim';
import { encode } from '../../src/format/codec.js';
import type { PatchOperation, TraceEvent } from '../../src/format/trace.js';
import { caption } from '../../src/viewer/model/captions.js';
import { statesAt, usualState } from '../../src/viewer/model/comparison.js';
import { keyEvents } from '../../src/viewer/model/key-events.js';
import { StateHistory } from '../../src/viewer/model/states.js';
import { tokenHistory } from '../../src/viewer/model/tokens.js';
import { inline, inlineFromChange, pretty } from '../../src/viewer/model/values.js';
import { timelineSvg } from '../../src/viewer/svg.js';
import { STALE_READ, longRun, lostEdit, timelineOf, traceOf } from './traces.js';

test('the state at any event is what the patches so far give, read in any order', () => {
  const edit = fc.tuple(fc.constantFrom('add', 'replace', 'remove'), fc.nat(), fc.nat(9));
  fc.assert(
    fc.property(fc.array(edit, { maxLength: 400, size: 'max' }), (edits) => {
      const history = new StateHistory();
      history.change(0, [{ op: 'add', path: '', value: { 'a/~': { list: [] } } }]);
      const list: number[] = [];
      const expected = ['[]'];
      for (const [wanted, place, value] of edits) {
        const op = list.length === 0 ? 'add' : wanted;
        const at = place % (list.length + Number(op === 'add'));
        list.splice(at, Number(op !== 'add'), ...(op === 'remove' ? [] : [value]));
        history.change(expected.length, [{ op, path: `/a~1~0/list/${at}`, value } as PatchOperation]);
        expected.push(JSON.stringify(list));
      }
      const backwards = [...expected.keys()].reverse().map((index) => JSON.stringify(history.at(index)));
      expect(backwards.reverse()).toEqual(expected.map((each) => `{"a/~":{"list":${each}}}`));
    }),
    { seed: 1, numRuns: 20 },
  );
});

test('__proto__ is a field like any other', () => {
  const history = new StateHistory();
  history.change(0, [{ op: 'add', path: '', value: {} }]);
  expect(history.change(1, [{ op: 'add', path: '/__proto__/x', value: 1 }])).toBe(false);
  history.change(2, [{ op: 'add', path: '/__proto__', value: { x: 2 } }]);
  expect(JSON.stringify(history.at(2))).toBe('{"__proto__":{"x":2}}');
});

test('values that JSON lacks are written as what they stand for', () => {
  const value = { map: new Map([[1, new Set(['a'])]]), big: 5n, none: undefined, bytes: Uint8Array.of(0xc3, 65, 10) };
  expect(pretty(encode(value))).toBe('map: Map {1 => Set {"a"}}\nbig: 5n\nnone: undefined\nbytes: bytes "\\xc3A\\n"');
  expect(inline(Array(1e5).fill(1), 10)).toBe('[1, 1, 1,…');
});

test('a long value is shown from where it changed', () => {
  const [head, tail] = ['a'.repeat(300), 'z'.repeat(300)];
  expect(inlineFromChange(`${head}NEW${tail}`, head + tail, 30)).toMatch(/^…a+NEWz+…$/);
});

test('captions say what happens to a message', () => {
  const timeline = timelineOf(lostEdit());
  const { sentAt, heldAt, ends } = timeline.messages[2];
  expect([sentAt, heldAt!, ...ends].map((index) => caption(timeline, index))).toEqual([
    'bob sends “update” to server. It will be held, and then lost.',
    '“update” from bob to server is held, and waits.',
    '“update” from bob to server is lost: the connection was cut.',
  ]);
});

test('the history of a token follows it through bytes and states', () => {
  expect(tokenHistory(timelineOf(lostEdit()), 'tok2').map(({ text }) => text)).toEqual([
    'bob: types "tok2"',
    'bob has it.',
    'bob → server, held: update',
    expect.stringContaining('is lost'),
    'bob no longer has it.',
  ]);
  const doubled = timelineOf(traceOf([{ t: 0, type: 'state', lane: 'a', value: ['tok1', 'tok1'] }]));
  expect(tokenHistory(doubled, 'tok1')).toEqual([{ index: 0, text: 'a has it 2 times.', isHarm: true }]);
});

test('states are compared with the most common one, whatever the order of their keys', () => {
  const values = { a: { x: 1 }, b: { x: 2, y: 3 }, c: { y: 3, x: 2 } };
  const events = Object.entries(values).map(([lane, value]) => ({ t: 0, type: 'state' as const, lane, value }));
  const timeline = timelineOf(traceOf(events, ['a', 'b', 'c']));
  expect(usualState(timeline, statesAt(timeline, 2))!.lane.id).toBe('b');
});

test('key events keep the story and leave out a thousand messages that are beside the point', () => {
  const timeline = timelineOf(lostEdit(1000));
  const kept = keyEvents(timeline);
  const story = [...timeline.events.keys()].filter((index) => {
    const { type, t } = timeline.events[index];
    return t > 0 && type !== 'screenshot' && timeline.messageAt[index]?.send.label !== 'presence';
  });
  expect(kept).toEqual(expect.arrayContaining(story));
  expect(kept.length).toBeLessThan(story.length + 12);
});

test('key events stay few in a long run, and include the violation', () => {
  const timeline = timelineOf(longRun(30_000));
  expect(keyEvents(timeline).length).toBeLessThan(160);
  expect(keyEvents(timeline)).toContain(timeline.violation!.index);
});

test('an operation ends in its place in time, and before the violation that it causes', () => {
  const { events, spans } = timelineOf(STALE_READ);
  expect(events.map(({ type }) => type[0]).join('')).toBe('oorororv');
  expect(spans.map(({ end }) => end)).toEqual([2, 4, undefined, 6]);
});

test('the messages that led to a violation are key events, and a handler changes its state before it sends', () => {
  const chatter = Array.from({ length: 100 }, (_, n): TraceEvent[] => [
    { t: 3, type: 'send', id: 10 + n, from: 'a', to: 'b', label: `Chatter${n}` },
    { t: 3, type: 'deliver', id: 10 + n },
  ]);
  const timeline = timelineOf(
    traceOf([
      { t: 0, type: 'state', lane: 'b', value: {} },
      { t: 1, type: 'send', id: 1, from: 'a', to: 'b', label: 'Ask' },
      { t: 2, type: 'deliver', id: 1 },
      { t: 2, type: 'send', id: 2, from: 'b', to: 'a', label: 'Answer' },
      { t: 2, type: 'patch', lane: 'b', patch: [{ op: 'add', path: '/asked', value: true }] },
      ...chatter.flat(),
      { t: 4, type: 'deliver', id: 2 },
      { t: 4, type: 'violation', check: 'answered', message: '' },
    ]),
  );
  expect(
    keyEvents(timeline)
      .slice(0, 4)
      .map((index) => caption(timeline, index)),
  ).toEqual([
    'a sends “Ask” to b.',
    '“Ask” from a to b arrives after 1 ms.',
    'b changes its state: asked = true',
    'b sends “Answer” to a.',
  ]);
});

test("a terminal's colours are left out of a violation", () => {
  const timeline = timelineOf(traceOf([{ t: 0, type: 'violation', check: 'x', message: '\x1b[31mred\x1b[39m [1m]' }]));
  expect(caption(timeline, 0)).toBe('x fails: red [1m]');
});

test('the picture of a long stream keeps both sides of a cut, and says how much it leaves out', () => {
  const chunks = Array.from({ length: 100 }, (_, id): TraceEvent[] => [
    ...(id === 20 ? [{ t: id, type: 'fault' as const, fault: 'rechunk', lanes: ['a'], text: 'a cut' }] : []),
    { t: id, type: 'send', id, from: 'a', to: 'b', label: `data: ${id}` },
    { t: id, type: 'deliver', id },
  ]);
  const svg = timelineSvg(timelineOf(traceOf(chunks.flat())));
  expect(svg).toMatch(/>data: 19<.*>data: 20<.*>data: 99</s);
  expect(svg).toContain('70 more messages');
});

test("a simulation's history that is not linearizable is drawn as bars", () => {
  const { violation, jsonl } = simulate({
    seed: 1,
    nodes: 2,
    until: { simTime: 10 },
    process: class {
      init = () => ({});
      onMessage() {}
      onTimer = (ctx, name) => ctx.complete(Number(name), ctx.me === 1 ? undefined : null);
      onRequest = (ctx, request) => ctx.setTimer(String(ctx.invoke(request)), 2);
    },
    requests: [
      { node: 1, at: 1, request: { type: 'write', value: 1 } },
      { node: 2, at: 5, request: { type: 'read' } },
    ],
    invariants: abdInvariants,
  });
  expect(violation!.invariant).toBe('linearizable');
  expect(timelineOf(jsonl).spans.map(({ event }) => event)).toEqual([
    { t: 1, end: 3, type: 'operation', lane: '1', text: '#0 {"type":"write","value":1}' },
    { t: 5, end: 7, type: 'operation', lane: '2', text: '#1 {"type":"read"} → null', unplaceable: true },
  ]);
});

test('an action that never showed, or did not complete, says so in its caption and in the picture', () => {
  const effects = [undefined, 'shown', 'unshown', 'failed'] as const;
  const timeline = timelineOf(
    traceOf(effects.map((effect, t) => ({ t, type: 'action', lane: 'b', text: 'go', effect }))),
  );
  expect(effects.map((_, index) => caption(timeline, index))).toEqual([
    'b: go',
    'b: go',
    'b: go (never showed)',
    'b: go (did not complete)',
  ]);
  const pills = timelineSvg(timeline).matchAll(/class="pill (\w+)".*?([^>]*)<\/text>/g);
  expect(Array.from(pills, ([, kind, text]) => `${kind} ${text}`)).toEqual([
    'action go',
    'action go',
    'unshown never showed: go',
    'unshown did not complete: go',
  ]);
});
