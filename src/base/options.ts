import { inspect } from 'node:util';
import { closest, distance } from 'fastest-levenshtein';
import { SetupError } from './errors.js';
import { clipped } from './words.js';

/** Throws a SetupError if `value`, which the user calls `name`, is not acceptable. */
export type Rule = (value: unknown, name: string) => void;

export function rule(expected: string, accepts: (value: unknown) => boolean): Rule {
  return (value, name) => {
    if (accepts(value)) return;
    throw new SetupError(
      `${name} must be ${expected}, but is ${clipped(inspect(value, { depth: 0, breakLength: Infinity }), 80)}.`,
    );
  };
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** A Map, a Set, a promise or an instance with only methods would read as an object with nothing in it. */
export function isPlainRecord(value: unknown): boolean {
  if (!isRecord(value) || value instanceof Promise) return false;
  return (
    Object.keys(value).length > 0 || Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype) === null
  );
}

export const anything: Rule = () => {};
export const aFunction = rule('a function', (value) => typeof value === 'function');
export const aBoolean = rule('true or false', (value) => typeof value === 'boolean');
export const aString = rule('a string', (value) => typeof value === 'string');
export const anObject = rule('an object', isRecord);
export const anArbitrary = rule(
  'a fast-check arbitrary',
  (value) => isRecord(value) && typeof value.generate === 'function' && typeof value.shrink === 'function',
);
export const aUrlPattern = rule(
  'a glob, a RegExp or a function',
  (value) => typeof value === 'string' || typeof value === 'function' || value instanceof RegExp,
);

export function aNumber(min: number, max = Infinity): Rule {
  return rule(`a number ${range(min, max)}`, (value) => typeof value === 'number' && value >= min && value <= max);
}

export function anInteger(min: number, max = Infinity): Rule {
  return rule(
    `a whole number ${range(min, max)}`,
    (value) => Number.isSafeInteger(value) && (value as number) >= min && (value as number) <= max,
  );
}

function range(min: number, max: number): string {
  return max === Infinity ? `from ${min} up` : `from ${min} to ${max}`;
}

export function oneOf(names: readonly string[]): Rule {
  return (value, name) => {
    aString(value, name);
    if (!names.includes(value as string)) throw unknownName(`${name} cannot be`, value as string, names);
  };
}

export function aListOf(item: Rule): Rule {
  return (value, name) => {
    rule('a list', Array.isArray)(value, name);
    (value as unknown[]).forEach((each, index) => item(each, `${name}[${index}]`));
  };
}

export function aRecordOf(item: Rule): Rule {
  return (value, name) => {
    rule('a plain object', isPlainRecord)(value, name);
    for (const [key, each] of Object.entries(value as object)) item(each, `${name}.${key}`);
  };
}

/** An object with only these fields. One that is `undefined` counts as left out. */
export function fields(rules: Record<string, Rule>, required: readonly string[] = []): Rule {
  return (value, name) => {
    anObject(value, name);
    const given = value as Record<string, unknown>;
    for (const key of Object.keys(given)) {
      if (!Object.hasOwn(rules, key)) throw unknownName(`${name} has no option`, key, Object.keys(rules));
    }
    for (const [key, check] of Object.entries(rules)) {
      if (given[key] !== undefined) check(given[key], `${name}.${key}`);
      else if (required.includes(key)) throw new SetupError(`${name} needs the option "${key}".`);
    }
  };
}

/** For names among which others than ours may stand. */
export function isTypoOf(given: string, valid: readonly string[]): boolean {
  return !valid.includes(given) && valid.some((name) => distance(given.toLowerCase(), name.toLowerCase()) <= 2);
}

export function unknownName(start: string, given: string, valid: readonly string[]): SetupError {
  const nearest = closest(given, [...valid]) as string | undefined;
  if (nearest === undefined) return new SetupError(`${start} "${given}". There is none to choose from.`);
  const isTypo = distance(given.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, given.length / 2);
  return new SetupError(
    `${start} "${given}". ${isTypo ? `Did you mean "${nearest}"?` : `Choose from: ${valid.join(', ')}.`}`,
  );
}
