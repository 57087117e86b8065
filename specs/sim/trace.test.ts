import { expect, test } from '@playwright/test';
import * as fc from 'fast-check';
import { simulate } from 'playwright-faults/sim';
import { scenario } from '../../examples/sim-raft/scenario.js';
import { encode } from '../../src/format/codec.js';
import { parseTrace } from '../../src/format/trace-reader.js';
import { redactLines } from '../../src/secrets/redact.js';
import { PINNED_HASHES, traceHashes } from './pinned.js';
import { eventsOf, run } from './support.js';

function patched(state, patch) {
  const root = { state };
  for (const { op, path, value } of patch) {
    const keys = `state${path}`.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
    const key = keys.pop();
    const parent = keys.reduce((outer, inner) => outer[inner], root);
    if (Array.isArray(parent)) parent.splice(Number(key), op === 'add' ? 0 : 1, ...(op === 'remove' ? [] : [value]));
    else if (op === 'remove') delete parent[key];
    else Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true });
  }
  return root.state;
}

/** The trace of one node whose state takes these values in turn. */
function traceOfStates([first, ...rest]) {
  const requests = rest.map((_, index) => ({ node: 1, at: index + 1, request: index }));
  const onRequest = (ctx, index) => void (ctx.state.value = rest[index]);
  return run({ init: () => ({ value: first }), onRequest }, { nodes: 1, requests }).jsonl;
}

test('the patches of a trace rebuild the state', () => {
  const key = fc.constantFrom('a', 'b', 'a/b~"\n', '$type', 'value', '__proto__', 'constructor');
  const anything = fc.anything({ key, maxDepth: 3, withBigInt: true, withMap: true, withSet: true, withDate: true });
  const value = fc.oneof(anything, anything.map(Object.freeze), fc.uint8Array());
  const property = fc.property(fc.array(value, { minLength: 2 }), (values) => {
    const jsonl = traceOfStates(values);
    const [{ value: first }] = eventsOf(jsonl, 'state');
    const last = eventsOf(jsonl, 'patch').reduce((state, { patch }) => patched(state, patch), first);
    expect(last).toEqual(JSON.parse(JSON.stringify(encode({ value: values.at(-1) }))));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a secret that only a Map's key names is masked when it is added, changed or moved", () => {
  const states = [
    { a: 1 },
    { a: 1, password: 'horse one' },
    { a: 1, password: 'horse two' },
    { password: 'horse two' },
  ];
  const jsonl = redactLines(traceOfStates(states.map((state) => new Map(Object.entries(state)))));
  expect(jsonl).not.toContain('horse');
  const last = eventsOf(jsonl, 'patch').reduce(
    (state, { patch }) => patched(state, patch),
    eventsOf(jsonl, 'state')[0].value,
  );
  expect(last).toEqual(encode({ value: new Map([['password', 'REDACTED']]) }));
});

test('a change deep in a long log is one small patch', () => {
  const init = () => ({ log: Array.from({ length: 500 }, () => ({ term: 1 })), seen: new Set([1]) });
  const onRequest = ({ state }) => {
    state.log[3].term = 2;
    state.log.push({ term: 3 });
    state.seen.add(2);
  };
  const { jsonl } = run({ init, onRequest }, { nodes: 1, requests: [{ node: 1, at: 1 }] });
  expect(eventsOf(jsonl, 'patch')[0].patch).toEqual([
    { op: 'replace', path: '/log/3/term', value: 2 },
    { op: 'add', path: '/log/500', value: { term: 3 } },
    { op: 'add', path: '/seen/value/1', value: 2 },
  ]);
});

test('a state may hold what a trace cannot', () => {
  const value = { url: new URL('a:b'), callback() {} };
  value.self = value;
  const shown = { url: '[URL]', callback: '[function]', self: '[circular]' };
  expect(eventsOf(traceOfStates([value]), 'state')[0].value).toEqual({ value: shown });
});

test('a trace fits its schema, and its header runs it again', () => {
  const { jsonl } = simulate(scenario);
  const { header, warnings } = parseTrace(jsonl, 'trace.jsonl');
  expect(warnings).toEqual([]);
  expect(simulate({ ...(header.setup as object), process: scenario.process }).jsonl).toBe(jsonl);
});

test('the pinned traces have not changed', () => {
  expect(traceHashes()).toEqual(PINNED_HASHES);
});
