import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, test } from '@playwright/test';

const QUINT = createRequire(import.meta.url).resolve('@informalsystems/quint/dist/src/cli.js');

export interface Move<State> {
  action: string;
  /** What the action chose with `nondet`. */
  picks: Record<string, any>;
  state: State;
}

interface Run {
  samples: number;
  steps: number;
  invariant?: string;
  /** Replaces a piece of the model's text. */
  mistake?: readonly [right: string, wrong: string];
}

/** Simulates a model, seeded. `traces` are all the samples, or the one that breaks the invariant. */
export async function simulate<State>(model: string, { samples, steps, invariant = 'invariants', mistake }: Run) {
  const folder = test.info().outputPath(model);
  let text = readFileSync(new URL(`${model}.qnt`, import.meta.url), 'utf8');
  if (mistake) {
    expect(text.split(mistake[0]), 'the place of the mistake').toHaveLength(2);
    text = text.replace(...mistake);
  }
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'model.qnt'), text);
  const flags = {
    backend: 'typescript',
    seed: 7,
    invariant,
    'max-samples': samples,
    'max-steps': steps,
    'n-traces': mistake ? 1 : samples,
    'out-itf': '{seq}.itf.json',
  };
  const args = [
    QUINT,
    'run',
    'model.qnt',
    '--mbt',
    ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
  ];
  const output = await new Promise<string>((resolve) =>
    execFile(process.execPath, args, { cwd: folder }, (_, stdout, stderr) => resolve(stdout + stderr)),
  );
  const files = readdirSync(folder).filter((name) => name.endsWith('.itf.json'));
  const traces = files.map((name) => JSON.parse(readFileSync(join(folder, name), 'utf8'), fromItf));
  expect(traces.length, output).toBeGreaterThan(0);
  return {
    holds: traces.every((trace) => trace['#meta'].status === 'ok'),
    traces: traces.map(({ vars, states }): Move<State>[] =>
      states.map((state: any) => ({
        action: state['mbt::actionTaken'],
        picks: state['mbt::nondetPicks'],
        state: state[vars[0]],
      })),
    ),
  };
}

function fromItf(_: string, value: any) {
  if (value?.['#bigint'] !== undefined) return Number(value['#bigint']);
  return value?.tag === 'Some' ? value.value : value?.tag === 'None' ? undefined : value;
}
