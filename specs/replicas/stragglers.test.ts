import { expect, test } from '@playwright/test';
import { Ledger } from '../../src/replicas/ledger.js';
import { ModelCheck } from '../../src/replicas/model-check.js';

/** Each segment has the amounts that were added in doubt, and the sum at its end. Gives the last one's breach. */
async function judge(...segments: { added: number[]; sum: number }[]) {
  const ledger = new Ledger(false);
  const check = new ModelCheck({ initial: 0, apply: (sum: any, { args }: any) => sum + args }, ledger);
  const client = { index: 0, isDisturbed: true, link: { recovery: { lastFailedWriteAt: -Infinity } } };
  let breach;
  for (const { added, sum } of segments) {
    expect(breach).toBeUndefined();
    for (const args of added) ledger.edits.push({ client, args, segment: ledger.segment, isComplete: false } as any);
    const view = { name: 'client 0', lane: 'client0', state: sum, text: String(sum), countOf: () => 0 };
    breach = await check.judge([view]);
    check.closeSegment(view);
    ledger.closeSegment([view]);
  }
  return breach?.check;
}

test('an edit in doubt may arrive after a checkpoint', async () => {
  expect(await judge({ added: [3], sum: 0 }, { added: [], sum: 3 })).toBeUndefined();
  expect(await judge({ added: [3, 3], sum: 3 }, { added: [], sum: 6 })).toBeUndefined();
  // The 3 in the second segment may be either of them.
  expect(await judge({ added: [3], sum: 0 }, { added: [3], sum: 3 }, { added: [], sum: 6 })).toBeUndefined();
});

test('an edit in doubt that has arrived does not excuse a later one that counts twice', async () => {
  expect(await judge({ added: [3], sum: 3 }, { added: [3], sum: 9 })).toBe('model');
});

test('a removal whose write failed may still take the tokens that come after a checkpoint', () => {
  function waiverAfterRemoval(lastFailedWriteAt: number, awaitsWrite = true) {
    const ledger = new Ledger(true);
    const client = { link: { recovery: { lastFailedWriteAt, awaitsWrite } } };
    ledger.edits.push({ client, removes: true, segment: 0, startedAt: 1, isComplete: true } as any);
    ledger.closeSegment([]);
    return ledger.lossWaiver({ client, segment: 1, startedAt: 3, hasToken: true } as any);
  }
  expect(waiverAfterRemoval(2)).toBe('tokens gone after a removing action');
  expect(waiverAfterRemoval(2, false), 'the write was sent again in time').toBeUndefined();
  expect(waiverAfterRemoval(0)).toBeUndefined();
});
