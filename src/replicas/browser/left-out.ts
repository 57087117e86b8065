import { SetupError } from '../../base/errors.js';
import { usesIme } from '../editor/text-actions.js';
import type { Spec } from '../options.js';

/** A campaign without what Firefox has no way to do. */
export function forFirefox(spec: Spec): Spec {
  const { freeze, ...faults } = spec.faults;
  const composing = spec.pickable.filter((name) => usesIme(spec.actions.get(name)));
  const pickable = spec.pickable.filter((name) => !composing.includes(name));
  const leftOut = [
    ...(freeze ? ['freeze is left out, as Firefox cannot freeze a page'] : []),
    ...composing.map((name) => `${name} is left out, as Firefox has no IME to drive`),
  ];
  if (pickable.length === 0 || (freeze && Object.keys(faults).length === 0))
    throw new SetupError(`Nothing is left to search: ${leftOut.join('; ')}. Run this test in Chromium.`);
  return { ...spec, faults, pickable, leftOut };
}
