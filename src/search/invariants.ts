import { stripVTControlCharacters } from 'node:util';
import { messageOf } from '../base/errors.js';
import type { FailedCheck } from '../format/counterexample.js';

/** The first invariant that throws, or returns `false` or a string. */
export async function brokenInvariant<Args extends unknown[]>(
  invariants: Record<string, (...args: Args) => unknown> = {},
  ...args: Args
): Promise<FailedCheck | undefined> {
  for (const [name, invariant] of Object.entries(invariants)) {
    let result: unknown;
    try {
      result = await invariant(...args);
    } catch (error) {
      result = messageOf(error);
    }
    const message = complaintOf(name, result);
    if (message !== undefined) return { check: `invariant:${name}`, message };
  }
  return undefined;
}

/** Why an invariant fails, if it does. `result` is what it returned, or the message of what it threw. */
export function complaintOf(name: string, result: unknown): string | undefined {
  if (result !== false && typeof result !== 'string') return undefined;
  return stripVTControlCharacters(result || `The invariant "${name}" does not hold.`);
}
