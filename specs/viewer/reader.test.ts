import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@playwright/test';
import { parseTrace } from '../../src/format/trace-reader.js';
import { redactText } from '../../src/secrets/redact.js';
import { timelineSvg } from '../../src/viewer/svg.js';
import { ROOT } from '../support/runner.js';
import { lostEdit, timelineOf, traceOf } from './traces.js';

const HEADER = traceOf([]);
const MOIRAE = '{"kind":"header","v":1,"seed":1,"nodes":2}\n';
const read = (text: string) => parseTrace(text, 'run.jsonl');

test('a trace reads the same however it was saved', () => {
  const clean = lostEdit();
  for (const text of [
    `\ufeff${clean}`,
    clean.replaceAll('\n', '\r\n'),
    `\n${clean.replaceAll('\n', '\n \n')}`,
    clean.trim(),
  ]) {
    expect(read(text)).toEqual(read(clean));
  }
});

test('a trace cut off anywhere after its header keeps its whole lines, and warns of a partial one', () => {
  const text = lostEdit();
  const { events } = read(text);
  for (let length = text.indexOf('\n'); length < text.length; length += 7) {
    const wholeLines = text.slice(0, length + 1).split('\n').length - 1;
    const isMidLine = text[length] !== '\n' && text[length - 1] !== '\n';
    const trace = read(text.slice(0, length));
    expect(trace.events.length).toBe(wholeLines - 1);
    expect(trace.events.at(-1)).toEqual(events[wholeLines - 2]);
    expect(trace.warnings).toEqual(isMidLine ? [expect.stringContaining(`line ${wholeLines + 1}, is cut off`)] : []);
  }
});

test('a last line that is cut off is a warning even if a newline was added', () => {
  const line = JSON.stringify({ t: 0, type: 'state', lane: 'a', value: { inner: { text: '"}}}\\' }, more: [{}] } });
  for (let length = 1; length < line.length; length++) {
    expect(read(`${HEADER}${line.slice(0, length)}\n`).warnings).toEqual([
      expect.stringContaining('line 2, is cut off'),
    ]);
  }
  expect(read(`${HEADER}${line}\n`).events).toHaveLength(1);
});

for (const [what, text, message] of [
  ['nothing', ' \n', 'run.jsonl is empty'],
  [
    'prose',
    '\nDear reader',
    'line 2, is not a trace\'s header, which is a JSON object on one line. It reads "Dear reader"',
  ],
  ['other JSON', '{"name":"x"}', 'line 1, is not a trace: it has no "format" field'],
  ['a tape', '{"format":"playwright-faults/tape"}', 'its format is "playwright-faults/tape"'],
  ['a newer version', HEADER.replace('"version":1', '"version":2'), 'is a version 2 trace'],
  [
    'a header without lanes',
    HEADER.replace('"lanes"', '"lines"'),
    "line 1, is not valid: it must have required property 'lanes'",
  ],
  ['one lane twice', traceOf([], ['a', 'a']), 'line 1, has two lanes with the id "a"'],
  ['too many lanes', traceOf([], [...Array(257).keys()].map(String)), 'must NOT have more than 256 items'],
  ['a broken line in the middle', `${HEADER}{"t":\n{"t":1,"type":"x"}`, 'line 2, is not valid JSON'],
  ['a trailing comma', `${HEADER}{"t":1,"type":"x",}\n`, 'line 2, is not valid JSON'],
  ['a line that is no object', `${HEADER}null`, 'line 2, is not valid: it must be object'],
  ['an event without a type', `${HEADER}{"t":1}`, "line 2, is not valid: it must have required property 'type'"],
  ['a time in words', `${HEADER}{"t":"soon","type":"hold","id":1}`, 'line 2, is not valid: /t must be number'],
  [
    'a missing field',
    `${HEADER}\n{"t":1,"type":"drop","id":1}`,
    "line 3, is not valid: it must have required property 'reason'",
  ],
  ['an unknown lane', `${HEADER}{"t":1,"type":"timer","lane":"c","name":"x"}`, 'line 2, names the lane "c"'],
  [
    'an unknown patch',
    `${HEADER}{"t":1,"type":"patch","lane":"a","patch":[{"op":"move","path":""}]}`,
    '/patch/0/op must be equal',
  ],
  ['two traces', HEADER + HEADER, 'line 2, is a second header'],
  ['a newer moirae trace', MOIRAE.replace('"v":1', '"v":3'), 'line 1, starts a version 3 moirae trace'],
  [
    'a moirae crash of no node',
    `${MOIRAE}{"t":1,"kind":"fault","fault":"crash"}`,
    "line 2, is not valid: it must have required property 'node'",
  ],
]) {
  test(`the message for ${what} names the line and the cause`, () => {
    expect(() => read(text)).toThrow(message);
  });
}

test('unknown types and fields are ignored, and events are put in the order of their time', () => {
  const lines = [
    '{"t":2,"type":"log","text":"late","mood":1}',
    '{"t":1,"type":"gc"}',
    '{"t":1,"type":"return","lane":7,"lanes":["nobody"],"id":"x","text":null,"effect":[]}',
    '{"t":1,"type":"log","text":"early"}',
  ];
  expect(read(HEADER + lines.join('\n')).events).toMatchObject([{ text: 'early' }, { text: 'late' }]);
});

test('events that refer to nothing give a warning each', () => {
  const timeline = timelineOf(
    traceOf([
      { t: 1, type: 'deliver', id: 9 },
      { t: 2, type: 'heal', id: 9 },
      { t: 3, type: 'patch', lane: 'a', patch: [{ op: 'add', path: '/x/y', value: 1 }] },
    ]),
  );
  expect(timeline.warnings).toEqual([
    expect.stringContaining('never sent: 1 event, the first at 1 ms'),
    expect.stringContaining('the fault to heal'),
    expect.stringContaining('a patch does not fit'),
  ]);
});

test('in a moirae trace of version 1, null deletes a field and a crash empties the state', () => {
  const lines = [
    { t: 0, kind: 'init', node: 1 },
    { t: 1, kind: 'state', node: 1, patch: { role: 'leader', currentTerm: 2, 'a/b': 1 } },
    { t: 2, kind: 'state', node: 1, patch: { 'a/b': null } },
    { t: 2, kind: 'from-the-future' },
    { t: '18014398509482243', kind: 'fault', fault: 'crash', node: 1 },
  ];
  const timeline = timelineOf(MOIRAE + lines.map((line) => JSON.stringify(line)).join('\n'));
  const { states, phases } = timeline.lane('1');
  expect([1, 2, 4].map((index) => states.at(index))).toEqual([
    { role: 'leader', currentTerm: 2, 'a/b': 1 },
    { role: 'leader', currentTerm: 2 },
    {},
  ]);
  expect(phases[0]).toMatchObject({ role: 'leader', term: '2' });
});

for (const name of ['engine', 'gossip-decaf', 'v2-extras']) {
  test(`moirae's ${name}.jsonl keeps every message, fault and time`, () => {
    const file = join(ROOT, `../shared/data/moirae/${name}.jsonl`);
    test.skip(!existsSync(file), '../shared/data is absent');
    const text = readFileSync(file, 'utf8');
    const [header, ...lines] = text
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const timeline = timelineOf(text);
    const countOf = (...kinds: string[]) => lines.filter(({ kind, fault }) => kinds.includes(fault ?? kind)).length;
    expect(timeline.warnings).toEqual([]);
    expect(timeline.lanes).toHaveLength(header.nodes);
    expect(timeline.messages).toHaveLength(countOf('send'));
    expect(timeline.messages.flatMap(({ ends }) => ends)).toHaveLength(countOf('deliver', 'drop'));
    expect(timeline.spans).toHaveLength(countOf('crash', 'partition'));
    expect(timeline.spans.filter(({ end }) => end !== undefined)).toHaveLength(countOf('restart', 'heal'));
    expect(timeline.events.at(-1)!.t).toBe(lines.at(-1).t / (header.unit === 'ns' ? 1e6 : 1));
    expect(timelineSvg(timeline)).toContain('crashes');
  });
}

test('credentials leave URLs and authorization values, and all else stays', () => {
  const text =
    'to "wss://ann:hunter2@app.test/ws?room=7&access_token=s3cret#id_token=abc" with Bearer eyJhbGci0iJIUzI1';
  const expected = 'to "wss://app.test/ws?room=7&access_token=REDACTED#id_token=REDACTED" with Bearer REDACTED';
  expect(redactText(text)).toBe(expected);
  expect(JSON.parse(redactText(JSON.stringify([text, '?sig=1\nnext'])))).toEqual([expected, '?sig=REDACTED\nnext']);
  const harmless = 'Basic understanding of http://app.test/@ann?page=2 and ann@app.test, token=1';
  expect(redactText(harmless)).toBe(harmless);
});

test('the example in the docs is a trace', () => {
  const example = /```jsonl\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/trace-format.md'), 'utf8'))![1];
  expect(timelineOf(example)).toMatchObject({ warnings: [], violation: { check: 'logsAgree' } });
});
