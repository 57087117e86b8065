import { expect, test } from '@playwright/test';
import { withMergedDeltas } from '../../src/tap/fuzz/merge.js';

const WORDS = ['a', 'b', 'c', 'é', ' "x": ', '\n', '\\', 'd', 'e', 'f'];
const MERGED = ['a', 'b', 'c', 'é "x": \n\\', 'd', 'e', 'f'];
// Those of the events that are left.
const NUMBERS = [0, 1, 2, 6, 7, 8, 9];
const data = (value: unknown) => `data: ${JSON.stringify(value)}\n\n`;
const merge = (events: string[], framing: 'sse' | 'lines' = 'sse') =>
  Buffer.from(withMergedDeltas(Buffer.from(events.join('')), framing)).toString();

const PROTOCOLS: [string, 'sse' | 'lines', (text: string, at: number) => string][] = [
  ['bare strings', 'sse', (text, at) => `id: ${at}\n${data(text)}`],
  ['OpenAI', 'sse', (content, at) => data({ choices: [{ delta: { content } }], obfuscation: 'x'.repeat(at) })],
  ['Anthropic', 'sse', (text) => `event: delta\r\n${data({ type: 'block', delta: { type: 'text_delta', text } })}`],
  ['the AI SDK', 'sse', (delta) => data({ type: 'text-delta', id: '0', delta })],
  ['its older lines', 'lines', (text) => `0:${JSON.stringify(text)}\n`],
  ['ollama', 'lines', (response, at) => `${JSON.stringify({ created_at: `0:0${at}`, response, done: false })}\n`],
];

for (const [name, framing, eventOf] of PROTOCOLS) {
  test(`the deltas of ${name} are merged, but for those at the ends`, () => {
    expect(merge(WORDS.map(eventOf), framing)).toBe(MERGED.map((text, at) => eventOf(text, NUMBERS[at])).join(''));
  });
}

test('events of other kinds, and half an event, stay as they are', () => {
  const kinds = WORDS.map((delta, at) => data({ type: at % 2 ? 'text' : 'reasoning', delta }));
  const others = WORDS.map((name) => data({ type: 'source', name }));
  for (const events of [kinds, [...others, 'data: "ha']]) expect(merge(events)).toBe(events.join(''));
  const lines = WORDS.map((text, at) => `${at % 2 ? 0 : 3}:${JSON.stringify(text)}\n`);
  expect(merge(lines, 'lines')).toBe(lines.join(''));
});
