import { stripVTControlCharacters } from 'node:util';
import type { Failure } from '../format/counterexample.js';
import { messageOf } from '../format/errors.js';

/** The first invariant that throws, or returns `false` or a string. */
export async function brokenInvariant<Args extends unknown[]>(
  invariants: Record<string, (...args: Args) => unknown> = {},
  ...args: Args
): Promise<Failure | undefined> {
  for (const [name, invariant] of Object.entries(invariants)) {
    let result: unknown;
    try {
      result = await invariant(...args);
    } catch (error) {
      result = stripVTControlCharacters(messageOf(error));
    }
    if (result === false || typeof result === 'string') {
      return { check: `invariant:${name}`, message: result || `The invariant "${name}" does not hold.` };
    }
  }
  return undefined;
}
