import { fingerprint } from '../src/linearize/fingerprint.js';
import type { Invariant, World } from '../src/sim/index.js';

export type Report<Name> = (name: Name, detail: string) => void;

/**
 * Named invariants that share one pass over the world and one memory of the run. `begin` is called anew for each
 * run, so the same list can serve a whole campaign.
 */
export function audited<S, Name extends string>(
  names: readonly Name[],
  begin: (report: Report<Name>) => (world: World<S>) => void,
): Invariant<S>[] {
  const broken = new Map<Name, string>();
  let current: { world: World<S>; step: number; audit: (world: World<S>) => void } | undefined;
  const report: Report<Name> = (name, detail) => broken.set(name, broken.get(name) ?? detail);

  function update(world: World<S>): void {
    if (current?.world !== world) {
      broken.clear();
      current = { world, step: -1, audit: begin(report) };
    }
    if (current.step === world.step) return;
    current.step = world.step;
    current.audit(world);
  }

  return names.map((name) => ({
    name,
    check(world) {
      update(world);
      return broken.size === 0 ? null : (broken.get(name) ?? null);
    },
  }));
}

export function isSameValue(a: unknown, b: unknown): boolean {
  return a === b || fingerprint(a) === fingerprint(b);
}

export function shown(value: unknown): string {
  return JSON.stringify(value, (_, item: unknown) => (typeof item === 'bigint' ? `${item}n` : item)) ?? 'undefined';
}
