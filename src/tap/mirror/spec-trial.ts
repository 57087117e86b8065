import { stripVTControlCharacters } from 'node:util';
import { type Browser, type Page, expect } from '@playwright/test';
import { messageOf } from '../../base/errors.js';
import type { Tape } from '../../format/tape.js';
import { noop } from '../noop.js';
import { type Replay, replay } from '../replay/replay.js';
import type { Line } from './spec-lines.js';

const ACTION_TIMEOUT_MS = 10_000;
// A text that is only passed through, as in an animation, would be found by some runs and missed by others.
const STEADY_MS = 250;

export interface FailedLine {
  line: Line;
  message: string;
}

/** Carries out a spec as a test would, in a new context with no logins or storage. Gives its first failure, if any. */
export async function trySpec(browser: Browser, lines: readonly Line[], tape: Tape): Promise<FailedLine | undefined> {
  const context = await browser.newContext();
  const replays = new Map<string, Replay>();
  const checks = lines.filter((line) => line.verb === 'expect').map((line) => ({ ...line, timeout: 2 * STEADY_MS }));
  try {
    context.setDefaultTimeout(ACTION_TIMEOUT_MS);
    const page = await context.newPage();
    for (const line of [...lines, ...checks]) {
      try {
        if (line === checks[0]) await page.waitForTimeout(STEADY_MS);
        await carryOut(line, page, tape, replays);
      } catch (error) {
        const [message = ''] = stripVTControlCharacters(messageOf(error)).split('Call log:');
        return { line, message: message.trim().replace(/\n+/g, '\n') };
      }
    }
    return undefined;
  } finally {
    await Promise.allSettled([...replays.values()].map((each) => each.stop()));
    await context.close().catch(noop);
  }
}

async function carryOut(line: Line, page: Page, tape: Tape, replays: Map<string, Replay>): Promise<unknown> {
  switch (line.verb) {
    case 'replay':
      return replays.set(line.name, await replay(page, tape, line.options));
    case 'goto':
      return page.goto(line.url);
    case 'next':
      return replays.get(line.name)!.next(line.chunks);
    case 'done':
      return replays.get(line.name)!.done();
    case 'wait':
      return page.waitForTimeout(line.ms);
    case 'expect':
      return expect(page.locator(line.selector)).toHaveText(line.text, { useInnerText: true, timeout: line.timeout });
    case 'submit':
      return page.locator(line.selector).evaluate((form: HTMLFormElement) => form.requestSubmit());
    case 'click':
      return page.locator(line.selector).click();
    default:
      return page.locator(line.selector)[line.verb](line.value);
  }
}
