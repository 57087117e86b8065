import { SetupError, messageOf } from '../base/errors.js';
import { MAX_DEPTH } from './codec.js';

// The codec spends up to three levels of JSON on one level of a value.
const MAX_JSON_DEPTH = 4 * MAX_DEPTH;

/** Parses JSON from a user's file. `where` names the file, and the line if there is one. */
export function parseJson(text: string, where: string): unknown {
  if (text.trim() === '') throw new SetupError(`${where} is empty.`);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new SetupError(`${where} is not valid JSON: ${messageOf(error)}`);
  }
  if (text.length > MAX_JSON_DEPTH && isDeeperThan(value, MAX_JSON_DEPTH)) {
    throw new SetupError(`${where} is nested more than ${MAX_JSON_DEPTH} levels deep, which is the limit.`);
  }
  return value;
}

function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => isDeeperThan(item, levels - 1));
}

/** Refuses a file of another kind, or from a newer release, before its schema would give a more puzzling error. */
export function checkFormat(value: unknown, kind: string, newestVersion: number, where: string): void {
  const { format, version } = (value ?? {}) as { format?: unknown; version?: unknown };
  if (format !== `playwright-faults/${kind}`) {
    const other = typeof format === 'string' ? `its format is "${format}"` : 'it has no "format" field';
    throw new SetupError(`${where} is not a ${kind}: ${other}.`);
  }
  if (typeof version === 'number' && version > newestVersion) {
    throw new SetupError(
      `${where} is a version ${version} ${kind}, and this release reads up to version ${newestVersion}. Upgrade playwright-faults.`,
    );
  }
}
