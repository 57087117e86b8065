// The two ways in which a handler may end other than by returning or by an error of its own.
import { SetupError } from '../../base/errors.js';

/** Thrown through a handler whose node has crashed under it. */
export const CRASHED = new Error('This node has crashed.');

export function refusePromise(result: unknown, name: string): void {
  if (!(result instanceof Promise)) return;
  // Whatever it does later must not end the whole process.
  result.catch(() => {});
  throw new SetupError(`${name} returned a promise, but everything in the simulator must be synchronous.`);
}
