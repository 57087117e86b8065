import * as fc from 'fast-check';
import { defineApp } from 'playwright-faults';
import { counterApp } from '../../../examples/counter/counter-app.js';

export const addInPage = (page: any, amount: number) =>
  page.evaluate((value: number) => {
    const form = document.querySelector('form')!;
    form.querySelector('input')!.valueAsNumber = value;
    form.requestSubmit();
  }, amount);

/** The WebSocket counter with an action that costs next to nothing, so that the harness is what is timed. */
export const inPageCounter = defineApp({
  ...counterApp('websocket'),
  actions: { add: { args: fc.integer({ min: 1, max: 9 }), run: (page, { args }) => addInPage(page, args) } },
});
