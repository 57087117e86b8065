import { expect, test } from '@playwright/test';
import { Dice } from '../../src/search/dice.js';
import { PausePlanner } from '../../src/tap/fuzz/pause-planner.js';
import { Planner } from '../../src/tap/fuzz/planner.js';
import { storyOf } from '../../src/tap/fuzz/story.js';
import { tapeFromChunks } from '../../src/tap/tape/convert.js';

const FIRST_PLANS = 14;

function plannerOf(chunks: (string | Uint8Array)[], type: string) {
  const list = chunks.map((data) => ({ data, ms: 0 }));
  const [stream] = tapeFromChunks(list, { headers: { 'content-type': type } }).streams;
  return new Planner(new Map([[0, stream!]]), { rechunk: {} });
}

async function firstSplits(planner: Planner) {
  const dice = await Dice.from(1);
  const steps = Array.from({ length: FIRST_PLANS }, (_, index) => planner.plan(dice, index).steps).flat();
  return steps.map(({ at }: any) => at.byte);
}

test('the first plans split what is rare in a long stream', async () => {
  const texts = Array.from({ length: 2000 }, () => '漢字')
    .with(700, '🙂')
    .with(900, '<think>')
    .with(1100, 'a\\u00e9');
  const events = texts.map((text) => `data: {"text":"${text}"}\n\n`);
  const body = Buffer.from(events.join(''));
  const rare = [body.indexOf('🙂') + 3, body.indexOf('<think>') + 2, body.indexOf('\\u00e9') + 3];
  expect(await firstSplits(plannerOf(events, 'text/event-stream'))).toEqual(expect.arrayContaining(rare));
});

test('text is split inside its characters whatever its type, and a binary frame at both its ends', async () => {
  const text = plannerOf([`${'x'.repeat(5000)}é`], 'application/octet-stream');
  expect(text.plan(await Dice.from(1), 0).steps).toMatchObject([{ at: { byte: 5001 } }]);
  const frames = plannerOf([Buffer.alloc(5000, 0xff)], 'application/octet-stream');
  expect(await firstSplits(frames)).toEqual(expect.arrayContaining([1, 2, 3, 4, 5, 4996, 4999]));
});

test('the places that a tape lacks are named', () => {
  expect(plannerOf(['data: a\n\n'], 'text/event-stream').missingPlaces).toEqual([
    'inside a character',
    'between CR and LF',
  ]);
  expect(plannerOf(['data: é\r\n\r\n'], 'text/event-stream').missingPlaces).toEqual([]);
});

test('pauses read as plain steps', () => {
  const tape = tapeFromChunks(['data: a\n\n', 'data: b\n\n'].map((data) => ({ data, ms: 0 })));
  const steps = [
    { kind: 'action', name: 'stop' },
    { kind: 'action', name: 'stop', at: { event: 2 }, nth: 1 },
    { kind: 'action', name: 'stop', afterEnd: true },
    { kind: 'hide', at: { event: 1 } },
    { kind: 'hide', until: { event: 1 } },
    { kind: 'hide', until: { event: 3 } },
  ].map((step) => ({ ...step, stream: 0 }));
  expect(storyOf({ steps } as any, tape)).toEqual([
    'The user does "stop" before the first byte.',
    'In response 2 with this stream: The user does "stop" after the last event, with the response still open.',
    'The user does "stop" after the response has ended.',
    'The tab is hidden for a moment, before event 1: «data: a\\n\\n» | «data: b\\n\\n»',
    'The tab is hidden until event 1, from before the first byte.',
    'The tab is hidden until the end, from before the first byte.',
  ]);
});

test('with two responses, an action is tried between them: after the first, and before the second', () => {
  const [stream] = tapeFromChunks([{ data: 'data: a\n\n', ms: 0 }]).streams;
  const sweeps = new PausePlanner(
    new Map([
      [0, stream!],
      [1, stream!],
    ]),
    ['stop'],
  ).actionSweeps();
  const between = sweeps.filter(({ goal }: any) => goal.where === 'between two responses');
  expect(between.flatMap(({ steps }) => steps(undefined as any))).toEqual([
    { kind: 'action', name: 'stop', stream: 1 },
    { kind: 'action', name: 'stop', stream: 0, afterEnd: true },
  ]);
});
