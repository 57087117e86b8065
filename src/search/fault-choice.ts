import { type Rule, aBoolean, aListOf, fields, isPlainRecord, isRecord, oneOf, rule } from '../base/options.js';
import { listed } from '../base/words.js';
import type { Coverage } from './driver.js';

/** A list of names, or an object laid over the defaults: `{ resend: false, latency: { maxMs: 200 } }`. */
export type FaultChoice<Tunings> =
  readonly (keyof Tunings)[] | { [Name in keyof Tunings]?: boolean | Partial<Tunings[Name]> };

/** A fixture's faults: whether each is on by default, and the rules and default values of its tuning. */
export type FaultTable<Tunings> = {
  [Name in keyof Tunings]: { byDefault: boolean; tuning: Tunings[Name]; rules?: Record<keyof Tunings[Name], Rule> };
};

export function aFaultChoice<Tunings>(table: FaultTable<Tunings>): Rule {
  const entries = Object.entries<{ rules?: Record<string, Rule> }>(table);
  const tuningRules = entries.map(([fault, { rules = {} }]): [string, Rule] => [
    fault,
    (value, name) => (isRecord(value) ? fields(rules) : aBoolean)(value, name),
  ]);
  return (value, name) => {
    if (Array.isArray(value)) return aListOf(oneOf(Object.keys(table)))(value, name);
    rule('a list of names or an object', isPlainRecord)(value, name);
    fields(Object.fromEntries(tuningRules))(value, name);
  };
}

/** The faults that are on, in the table's order, each with its tuning. */
export function chosenFaults<Tunings>(table: FaultTable<Tunings>, choice: FaultChoice<Tunings> = {}): Partial<Tunings> {
  const chosen: Partial<Tunings> = {};
  for (const name of Object.keys(table) as (keyof Tunings)[]) {
    const given: unknown = Array.isArray(choice)
      ? choice.includes(name)
      : ((choice as Record<keyof Tunings, unknown>)[name] ?? table[name].byDefault);
    const tuning = Object.entries(isRecord(given) ? given : {}).filter(([, value]) => value !== undefined);
    if (given) chosen[name] = { ...table[name].tuning, ...Object.fromEntries(tuning) };
  }
  return chosen;
}

/** The line of a campaign's coverage that names these faults, or none. */
export function neverFiredLines(faults: readonly string[]): string[] {
  return faults.length > 0 ? [`Faults that never fired: ${faults.join(', ')}`] : [];
}

/** What a campaign lacks while these faults, which have something to act on, have not fired. */
export function neverFired(faults: readonly string[], remedy: string): Pick<Coverage, 'missing' | 'unmet'> {
  const missing = faults.map((fault) => `${fault} never fired`);
  if (faults.length === 0) return { missing };
  const off = faults.map((fault) => `${fault}: false`).join(', ');
  return {
    missing,
    unmet: `${listed(faults)} never fired. ${remedy}, search longer with \`budgetMs\`, or set \`faults: { ${off} }\`.`,
  };
}
