import * as fc from 'fast-check';
import { defineApp } from 'playwright-faults';

export const FORMS = ['websocket', 'sse', 'polling', 'outbox'] as const;
export type Form = (typeof FORMS)[number];

export const counterApp = (via: Form) =>
  defineApp({
    open: (page, { runId, client }) => page.goto(`/counters/${runId}?via=${via}&user=user${client}`),
    read: (page) =>
      page.evaluate(() => ({
        value: Number(document.querySelector('#value')!.textContent),
        revision: Number(document.querySelector('#revision')!.textContent),
      })),
    actions: {
      add: {
        args: fc.integer({ min: 1, max: 9 }),
        async run(page, { args }) {
          await page.getByLabel('Amount').fill(String(args));
          await page.keyboard.press('Enter');
        },
      },
    },
    // A number has no room for a token, so the model is what notices a lost or doubled operation.
    model: {
      initial: { value: 0, revision: 0 },
      apply: ({ value, revision }, { args }) => ({ value: value + args, revision: revision + 1 }),
    },
    durable: via === 'outbox',
  });
