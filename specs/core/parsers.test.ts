// Laws that every reader of a user's file obeys.
import { readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@playwright/test';
import { createParser } from 'eventsource-parser';
import * as fc from 'fast-check';
import { readText } from '../../dist/src/base/files.js';
import { readCounterexample } from '../../dist/src/format/counterexample.js';
import { parseJson } from '../../dist/src/format/json.js';
import { validated } from '../../dist/src/format/schema.js';
import { eventEnds } from '../../dist/src/format/sse.js';
import { parseTrace } from '../../dist/src/format/trace-reader.js';
import { readSettings } from '../../dist/src/tap/mirror/settings.js';
import { tapeFromHar } from '../../dist/src/tap/tape/har.js';
import { readTape, writeTape } from '../../dist/src/tap/tape/store.js';
import { Timeline } from '../../dist/src/viewer/model/timeline.js';
import { ROOT } from '../support/runner.js';

interface Reader {
  /** A file of JSON Lines has a value for each line, and any other has one. */
  values: unknown[];
  read: (file: string) => unknown;
}

const stored = (name: string) => readFileSync(join(ROOT, 'specs/promises/formats/1', name), 'utf8');
const linesOf = (text: string): unknown[] => JSON.parse(`[${text.trim().replaceAll('\n', ',')}]`);

const HAR_ENTRIES = [
  {
    request: { method: 'POST', url: 'https://a.test/chat', headers: [], postData: { text: '{}' } },
    response: { status: 200, headers: [{ name: 'X-Id', value: '7' }], content: { size: 9, text: 'data: é\n\n' } },
    timings: { wait: 100, receive: 30 },
  },
  {
    startedDateTime: '1970-01-01T00:00:01.000Z',
    request: { method: 'GET', url: 'wss://a.test/live' },
    response: { status: 101 },
    _webSocketMessages: [{ type: 'receive', time: 1.02, opcode: 2, data: '/w==' }],
  },
];

const MOIRAE_LINES = [
  { kind: 'header', v: 2, nodes: 2 },
  { t: 1, kind: 'send', from: 1, to: 2, msgId: 1, msg: { type: 'ping' } },
  { t: 2, kind: 'deliver', msgId: 1 },
  { t: 2, kind: 'state', node: 2, patch: { seen: 1 } },
  { t: 3, kind: 'timer', node: 1, name: 'tick' },
];

const readTrace = (file: string) => new Timeline(parseTrace(readText(file, Infinity), file)).events;

const READERS: Record<string, Reader> = {
  counterexample: { values: [JSON.parse(stored('sim/counterexample.json'))], read: readCounterexample },
  'settings file': { values: [JSON.parse(stored('playwright-faults.tap.json'))], read: readSettings },
  tape: { values: linesOf(stored('streams.tape.jsonl')), read: readTape },
  trace: { values: linesOf(stored('sim/trace.jsonl')), read: readTrace },
  'moirae trace': { values: MOIRAE_LINES, read: readTrace },
  ...Object.fromEntries(
    (['replicas', 'tap', 'sim'] as const).map((kind) => [
      `plan of ${kind}`,
      {
        values: [JSON.parse(stored(`${kind}/counterexample.json`)).plan],
        read: (file: string) => validated(`${kind}-plan`, parseJson(readText(file, Infinity), file), file),
      },
    ]),
  ),
  HAR: {
    values: [{ log: { entries: HAR_ENTRIES } }],
    read(file) {
      writeTape(`${file}.tape`, tapeFromHar(file, { url: '**' }));
      return readTape(`${file}.tape`);
    },
  },
};

function pathsIn(value: unknown): string[][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => [[key], ...pathsIn(item).map((path) => [key, ...path])]);
}

function replaced(value: any, [key, ...rest]: string[], by: unknown): unknown {
  if (key === undefined) return by;
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: replaced(value[key], rest, by) });
}

function withKeysReversed(_key: string, value: unknown) {
  const isRecord = typeof value === 'object' && value !== null && !Array.isArray(value);
  return isRecord ? Object.fromEntries(Object.entries(value).reverse()) : value;
}

for (const [name, { values, read }] of Object.entries(READERS)) {
  function readAs(text: string) {
    const file = test.info().outputPath('input');
    writeFileSync(file, text);
    return read(file);
  }
  const textOf = (lines: unknown[]) => lines.map((line) => JSON.stringify(line)).join('\n');

  test(`a ${name} reads the same after an editor or git has touched it`, () => {
    const expected = readAs(textOf(values));
    const touch = fc.record({
      start: fc.constantFrom('', '\uFEFF', '\n', '\uFEFF\r\n'),
      ending: fc.constantFrom('\n', '\r\n', '\n\n', ' \r\n\r\n'),
      end: fc.constantFrom('', '\n', '\r\n\r\n'),
      reordering: fc.constantFrom(undefined, withKeysReversed),
      indent: values.length === 1 ? fc.constantFrom('', '  ', '\t') : fc.constant(''),
    });
    fc.assert(
      fc.property(touch, ({ start, ending, end, reordering, indent }) => {
        const text = values.map((value) => JSON.stringify(value, reordering, indent)).join('\n');
        expect(readAs(start + text.replaceAll('\n', ending) + end)).toEqual(expected);
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  test(`a ${name} with any field changed is read, or refused by the name of its file`, () => {
    const wrong = fc.oneof(fc.constantFrom(undefined, null, -1, '', 'http://[', [], {}), fc.jsonValue({ maxDepth: 1 }));
    fc.assert(
      fc.property(fc.constantFrom(...pathsIn(values)), wrong, (path, by) => {
        try {
          readAs(textOf(replaced(values, path, by) as unknown[]));
        } catch (error) {
          expect(error).toMatchObject({ name: 'SetupError', message: expect.stringContaining('input') });
        }
      }),
      { seed: 1, numRuns: 500 },
    );
  });
}

test('a file past the limit is refused by its size', ({}, testInfo) => {
  const file = testInfo.outputPath('huge');
  writeFileSync(file, '');
  truncateSync(file, 2 ** 32);
  for (const read of [readCounterexample, readTape, readSettings, (name: string) => tapeFromHar(name, { url: '**' })])
    expect(() => read(file)).toThrow(/huge: it has 4294967296 bytes, and the limit is \d+/);
  rmSync(file);
});

test('a counterexample that is given as a tape says what it is', () => {
  expect(() => readTape(join(ROOT, 'specs/promises/formats/1/sim/counterexample.json'))).toThrow(
    'is not a tape: its format is "playwright-faults/counterexample"',
  );
});

test('server-sent events end where a reference parser ends them', () => {
  const line = fc.tuple(
    fc.constantFrom('', '', 'data: é', 'data', ': note', 'id: 1'),
    fc.constantFrom('\n', '\r', '\r\n'),
  );
  const dataIn = (text: string) => {
    const data: string[] = [];
    // It holds a last CR back, since an LF may follow.
    createParser({ onEvent: (event) => data.push(event.data) }).feed(text.replace(/\r$/, '\r\n'));
    return data;
  };
  fc.assert(
    fc.property(fc.array(line, { maxLength: 20 }), (lines) => {
      const body = Buffer.from(lines.flat().join(''));
      const blocks = eventEnds(body).map((end, index, ends) => body.toString('utf8', ends[index - 1], end));
      expect(blocks.flatMap(dataIn)).toEqual(dataIn(body.toString()));
      for (const block of blocks) expect(dataIn(block).length).toBeLessThan(2);
    }),
    { seed: 1, numRuns: 300 },
  );
});
