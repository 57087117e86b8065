import { readText } from '../base/files.js';
import { checkFormat, parseJson } from './json.js';
import { validated } from './schema.js';

/** A check that does not hold, and why. */
export interface FailedCheck {
  /** A built-in check, `invariant:<name>`, `always:<name>` or `eventually:<name>`. */
  check: string;
  message: string;
}

/** What `ignore` is asked about, and what a counterexample stores. */
export interface Failure extends FailedCheck {
  /**
   * In `replicas`, the action whose edit was harmed, and those that raced with it at its place. In `tap`, all that
   * ran. In `sim`, none.
   */
  actions: string[];
  /**
   * Kinds of fault, each once. In `replicas`, those on the clients concerned since the last checkpoint. In `tap` and
   * `sim`, all that fired in the run.
   */
  faults: string[];
}

/** A run, as data. Each fixture adds fields of its own. */
export interface Plan {
  /** A step is one action, or one fault with its healing. */
  steps: unknown[];
}

export type FixtureKind = 'replicas' | 'tap' | 'sim';

/** The call of `fuzz` or `search` that a counterexample came from. */
export interface TestIdentity {
  project: string;
  /** Relative to the config, with forward slashes. */
  file: string;
  titlePath: string[];
  /** Which campaign of the test, from 0. */
  call: number;
}

/** The content of counterexample.json. */
export interface Counterexample {
  format: 'playwright-faults/counterexample';
  version: 1;
  kind: FixtureKind;
  test: TestIdentity;
  seed: number;
  failure: Failure;
  /** The smallest plan found that fails the same check. */
  plan: Plan;
  originalSteps: number;
  /** The plan as the search found it. */
  originalPlan?: Plan;
  reproduced: { failed: number; of: number };
}

// A recorded tape may be in it twice, and in base64.
const MAX_BYTES = 256 * 1024 * 1024;

export function readCounterexample(file: string): Counterexample {
  const text = readText(file, MAX_BYTES);
  // A tape or a trace is not JSON as a whole, but its first line is, and names its format.
  const [, headerLine] = /^\s*(\{.*\})\s*\n\s*\{/.exec(text) ?? [];
  const value = parseJson(headerLine ?? text, file);
  checkFormat(value, 'counterexample', 1, file);
  const stored = validated<Omit<Counterexample, 'failure'> & { failure: FailedCheck & Partial<Failure> }>(
    'counterexample',
    value,
    file,
  );
  const { actions = [], faults = [] } = stored.failure;
  return { ...stored, failure: { ...stored.failure, actions, faults } };
}
