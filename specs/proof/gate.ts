import { expect, test } from '@playwright/test';

export interface Gate {
  /** What is measured. */
  name: string;
  /** What it has to reach. */
  target: string;
  measured: string;
  passed: boolean;
  /** A table that the figure comes from: a header row, then data rows. */
  table?: (string | number)[][];
}

/** Reports one figure. A miss fails the proof, and the test goes on. */
export async function gate(result: Gate) {
  await test.info().attach('gate', { body: JSON.stringify(result), contentType: 'application/json' });
  expect.soft(result.passed, `${result.name}: ${result.measured}; the target is ${result.target}`).toBe(true);
}

export function median(values: number[]) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
}
