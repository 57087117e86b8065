import type { TestCase } from '@playwright/test/reporter';
import { CAMPAIGN_RETRIES } from '../src/search/attempts.js';
import type { Journal } from '../src/search/journal.js';

/**
 * Gives a campaign test the retries that it needs: ours for a violation, and the project's own for any other error.
 * Playwright does not promise this, but its runner and all reporters read `retries` anew after each attempt.
 */
export function fitRetries(test: TestCase, journal: Journal): void {
  let declared = test.retries;
  function needed(): number {
    if (test.outcome() !== 'unexpected') return declared;
    const { hasOurRetries, violation } = journal.readState();
    if (!hasOurRetries) return declared;
    return violation ? Math.max(CAMPAIGN_RETRIES, test.results.length - 1) : test.parent.project()!.retries;
  }
  function declare(retries: number): void {
    declared = retries;
  }
  Object.defineProperty(test, 'retries', { get: needed, set: declare });
}
