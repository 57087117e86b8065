import type { Page } from '@playwright/test';
import { type CallbackError, callUser } from '../../browser/callback.js';
import type { ActionPause } from '../replay/faults.js';
import type { TapAction, TapOptions } from './options.js';

// An action often has nothing to act on, such as Stop before the first byte. Playwright would wait for that for ever,
// and click in a later run.
const MIN_CALL_LIMIT_MS = 2000;
const NAVIGATION_LIMIT_MS = 30_000;
const ACTION_LIMIT_MS = 45_000;

export function actionOf({ actions }: TapOptions<unknown>, name: string): Exclude<TapAction, (page: Page) => unknown> {
  const action = actions![name]!;
  return typeof action === 'function' ? { run: action } : action;
}

/** Runs an action unless its `when` says no, and calls `fire` just before. Gives what it threw. */
export async function attemptAction(
  page: Page,
  options: TapOptions<unknown>,
  { name }: ActionPause,
  fire: () => void,
): Promise<CallbackError | undefined> {
  const action = actionOf(options, name!);
  page.setDefaultTimeout(Math.max(MIN_CALL_LIMIT_MS, 2 * (options.graceMs ?? 0)));
  page.setDefaultNavigationTimeout(NAVIGATION_LIMIT_MS);
  try {
    if (action.when && !(await callUser(`\`when\` of "${name}"`, ACTION_LIMIT_MS, () => action.when!(page))))
      return undefined;
    fire();
    await callUser(`The action "${name}"`, ACTION_LIMIT_MS, () => action.run(page));
    return undefined;
  } catch (error) {
    return error as CallbackError;
  } finally {
    // With none of its own, a page has the timeouts of its context.
    page.setDefaultTimeout(undefined as never);
    page.setDefaultNavigationTimeout(undefined as never);
  }
}
