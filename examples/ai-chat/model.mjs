// Stands in for a language model. It looks up the weather, and then answers word by word.
import { MockLanguageModelV3, simulateReadableStream } from './vendor/server.mjs';

const ANSWER = 'Zürich is **mild and dry** at 18 °C, so take the boat.';
const LONG_ANSWER = `${ANSWER} It leaves every hour, and stops at each village on the lake.\n\n`.repeat(30).trim();
const USAGE = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

const finish = (unified) => ({ type: 'finish', finishReason: { unified }, usage: USAGE });

const TOOL_CALL = [
  { type: 'tool-input-start', id: 'call', toolName: 'weather' },
  ...['{"city":', '"Zürich"}'].map((delta) => ({ type: 'tool-input-delta', id: 'call', delta })),
  { type: 'tool-input-end', id: 'call' },
  { type: 'tool-call', toolCallId: 'call', toolName: 'weather', input: '{"city":"Zürich"}' },
  finish('tool-calls'),
];

const wordsOf = (text) => [
  { type: 'text-start', id: 'text' },
  ...text.match(/\s*\S+/g).map((delta) => ({ type: 'text-delta', id: 'text', delta })),
  { type: 'text-end', id: 'text' },
  finish('stop'),
];

export const model = new MockLanguageModelV3({
  async doStream({ prompt }) {
    const isLong = JSON.stringify(prompt).includes('in detail');
    const chunks = prompt.at(-1).role === 'tool' ? wordsOf(isLong ? LONG_ANSWER : ANSWER) : TOOL_CALL;
    return { stream: simulateReadableStream({ chunks, chunkDelayInMs: isLong ? 1 : 20 }) };
  },
});
