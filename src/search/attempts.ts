import type { Phase } from './journal.js';

export const CAMPAIGN_RETRIES = 2;

/** `defer` fails this attempt and leaves the rest to the next. `report` replays the plan in view, and fails. */
export type Move = 'shrink' | 'defer' | 'report';

/**
 * What an attempt does next with a violation. With retries to spare, the first attempt searches, the second shrinks
 * and the last reports. With too few, one attempt does the rest. No move ends in a pass.
 */
export function nextMove(phase: Phase, retriesLeft: number): Move {
  if (phase === 'found' && retriesLeft < CAMPAIGN_RETRIES) return 'shrink';
  return retriesLeft > 0 ? 'defer' : 'report';
}
