import { expect, test } from '@playwright/test';
import { Dice } from '../../src/search/dice.js';
import { Planner } from '../../src/tap/fuzz/planner.js';
import { tapeFromChunks } from '../../src/tap/tape/convert.js';

const FIRST_PLANS = 14;

function plannerOf(chunks: (string | Uint8Array)[], type: string) {
  const list = chunks.map((data) => ({ data, ms: 0 }));
  const [stream] = tapeFromChunks(list, { headers: { 'content-type': type } }).streams;
  return new Planner(new Map([[0, stream!]]), { rechunk: {} });
}

async function firstSplits(planner: Planner) {
  const dice = await Dice.from(1);
  const steps = Array.from({ length: FIRST_PLANS }, (_, index) => planner.plan(dice, index)).flat();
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
  expect(text.plan(await Dice.from(1), 0)).toMatchObject([{ at: { byte: 5001 } }]);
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
