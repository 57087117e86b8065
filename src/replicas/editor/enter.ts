import { setTimeout as sleep } from 'node:timers/promises';
import type { Locator } from '@playwright/test';
import { TIMERS } from '../../browser/timers-script.js';
import { type Aim, aim, liftGuard } from './aim.js';
import { inEditor } from './in-editor.js';

const MAX_TRIES = 8;
const PAUSE_MS = { missed: 15, readOnly: 80 };
const ENABLED = ':read-write:not([aria-readonly=true], [aria-disabled=true])';

const aimIn = inEditor(aim);
const liftGuardIn = inEditor(liftGuard);

/** Places the caret and sends real input there. Returns once the editor got it, exactly once and outside any word. */
export async function enter(editor: Locator, target: Aim, send?: () => Promise<unknown>): Promise<void> {
  let state;
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    state = await aimIn(editor, { ...target, timersKey: TIMERS });
    if (state === 'arrived') return;
    if (state === 'disabled') await untilEnabled(editor);
    if (state === 'missed' || state === 'readOnly') await sleep(PAUSE_MS[state] * tries);
    if (state !== 'guardedInPage' && state !== 'guardedInFrame') continue;

    await send?.();
    const outcome = await (state === 'guardedInPage'
      ? editor.page().evaluate(liftGuard)
      : liftGuardIn(editor, undefined));
    if (outcome === 'arrived') return;
    if (outcome === 'lost') throw new Error(`The editor ${String(editor)} changed, but was not seen to get the input.`);
  }
  if (state === 'readOnly') throw new Error(`The editor ${String(editor)} stayed read-only.`);
  throw new Error(
    `The editor ${String(editor)} did not take the input in ${MAX_TRIES} tries: it does not keep the focus, or the caret. It may be hidden, or behind a dialog.`,
  );
}

/** Waits as long as any Playwright action would. */
async function untilEnabled(editor: Locator): Promise<void> {
  const enabled = editor.locator(
    `:scope${ENABLED}, :scope:not([contenteditable]) :is([contenteditable], textarea, input)${ENABLED}`,
  );
  await enabled
    .first()
    .waitFor({ state: 'attached' })
    .catch((cause: Error) => {
      if (cause.name !== 'TimeoutError') throw cause;
      throw new Error(`The editor ${String(editor)} stayed disabled or read-only, or is no text editor.`, { cause });
    });
}
