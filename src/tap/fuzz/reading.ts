import { SetupError } from '../../base/errors.js';
import { CallbackError, callUser } from '../../browser/callback.js';
import { canonical } from '../../format/canonical.js';
import type { WiredPage } from './wired-page.js';

/** What `read` gave, or how it failed. Two with the same `key` are equal. */
export type Reading = { key: string; state: unknown; error?: undefined } | { key: string; error: CallbackError };

export async function readPage(wired: WiredPage, limitMs: number): Promise<Reading> {
  try {
    const state = await callUser('`read`', limitMs, () => wired.options.read(wired.page));
    return { key: JSON.stringify(canonical(state, 'What `read` gives')), state };
  } catch (error) {
    wired.checkPage();
    if (!(error instanceof CallbackError)) throw error;
    return { key: 'error', error };
  }
}

/** For a callback that fails when no fault is to blame. */
export function setupError({ message, cause }: CallbackError): SetupError {
  return new SetupError(message, { cause });
}
