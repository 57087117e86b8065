import type { Failure, Plan } from '../format/counterexample.js';
import type { Driver } from './driver.js';

type Namer = Pick<Driver<Plan>, 'sameAction'>;

/** Two minimal failures are one bug if they have the same key. */
export function bugKeyOf(driver: Namer, failure: Failure): string {
  return JSON.stringify([failure.check, actionsOf(driver, failure)]);
}

/** Whether `failure` may be what `larger` comes down to, with steps left out. */
export function isWithin(driver: Namer, failure: Failure, larger: Failure): boolean {
  const actions = actionsOf(driver, larger);
  return failure.check === larger.check && actionsOf(driver, failure).every((name) => actions.includes(name));
}

function actionsOf(driver: Namer, { actions }: Failure): string[] {
  return [...new Set(actions.map((name) => driver.sameAction?.(name) ?? name))].sort();
}
