import { expect, test } from '@playwright/test';
import * as fc from 'fast-check';
import { canonical } from '../../src/format/canonical.js';
import { decode, encode } from '../../src/format/codec.js';
import { stateDiff } from '../../src/viewer/state-diff.js';

const key = fc.oneof(fc.string(), fc.constantFrom('$type', 'value', '__proto__'));
const anything = fc.anything({ key, withBigInt: true, withDate: true, withMap: true, withSet: true });
const sameState = (one: unknown, other: unknown) => JSON.stringify(canonical(one)) === JSON.stringify(canonical(other));

test('a value comes back from JSON as it went in', () => {
  const values = fc.oneof(anything, fc.uint8Array());
  fc.assert(
    fc.property(values, (value) => {
      expect(decode(JSON.parse(JSON.stringify(encode(value))))).toEqual(value);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a value that cannot be stored is refused by its path', () => {
  const circular: Record<string, unknown> = {};
  circular.self = circular;
  expect(() => encode({ list: [1, () => {}] }, 'args')).toThrow('args.list[1] is a function');
  expect(() => encode({ pattern: /x/ })).toThrow('value.pattern is a RegExp');
  expect(() => encode(circular)).toThrow(/value\.self.* is circular/);
  expect(() => decode({ $type: 'Blob', value: '' })).toThrow('$type "Blob"');
});

test('a damaged value is decoded or refused, and never crashes the decoder', () => {
  const $type = fc.constantFrom('number', 'bigint', 'bytes', 'Date', 'Set', 'Map', 'object');
  fc.assert(
    fc.property(fc.record({ $type, value: fc.jsonValue({ maxDepth: 2 }) }), (json) => {
      try {
        decode(json);
      } catch (error) {
        expect(error).toMatchObject({ name: 'SetupError', message: expect.stringContaining(json.$type) });
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('two states are the same exactly when toEqual says so', () => {
  const small = fc.anything({
    key: fc.constantFrom('a', 'b'),
    values: [fc.constantFrom(0, 1, undefined, null, NaN, '')],
    maxDepth: 2,
    maxKeys: 2,
  });
  const isEqual = (one: unknown, other: unknown) => {
    try {
      expect(one).toEqual(other);
      return true;
    } catch {
      return false;
    }
  };
  fc.assert(
    fc.property(small, small, (one, other) => sameState(one, other) === isEqual(one, other)),
    { seed: 2, numRuns: 400 },
  );
  expect(sameState({ a: 1, b: new Set([1, 2]) }, { b: new Set([2, 1]), a: 1, c: undefined })).toBe(true);
});

test('a diff sets short states side by side, and finds the place in long ones', () => {
  expect(stateDiff({ label: 'a', state: [1] }, { label: 'bcd', state: [2] })).toBe('- a:   [ 1 ]\n+ bcd: [ 2 ]');
  const text = 'word '.repeat(200);
  const diff = stateDiff(
    { label: 'a', state: `${text}left ${text}` },
    { label: 'b', state: `${text}\u001b[31m ${text}` },
  );
  expect(diff).toMatch(/^- ….*word left word.*…$/m);
  expect(diff).toMatch(/^\+ ….*word \\u001b\[31m word.*…$/m);
});
