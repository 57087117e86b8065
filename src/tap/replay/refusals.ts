import { messageOf } from '../../base/errors.js';
import type { PlacedFault } from './faults.js';

/** An answer in place of a stream. */
export interface Refusal {
  status: number;
  headers: Record<string, string>;
  body: string;
}

export function missed(error: unknown): Refusal {
  return { status: 404, headers: { 'content-type': 'text/plain; charset=utf-8' }, body: messageOf(error) };
}

export function rateLimited({ retryAfterS = 1 }: Extract<PlacedFault, { kind: 'rateLimit' }>): Refusal {
  const error = { type: 'rate_limit_error', code: 'rate_limit_exceeded', message: 'Too many requests.' };
  const headers = { 'content-type': 'application/json', 'retry-after': String(retryAfterS) };
  return { status: 429, headers, body: JSON.stringify({ error }) };
}
