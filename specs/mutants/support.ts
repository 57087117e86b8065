import type { Counterexample, ReplicasOptions } from 'playwright-faults';
import { test as base } from 'playwright-faults';
import { ReplicasDriver } from '../../src/replicas/driver.js';
import { Host } from '../../src/replicas/host.js';
import { resolveOptions } from '../../src/replicas/options.js';
import { type Replacement, startExample } from '../support/example-server.js';

export type Options = ReplicasOptions<any, any>;

export interface Served {
  example: string;
  replacements?: Replacement[];
  env?: Record<string, string>;
}

export interface Hunt {
  runs: number;
  counterexample: Counterexample | null;
  /** From the start of the run without faults to the first failure. */
  foundAfterMs?: number;
}

// A failing replay spends most of its time waiting out `graceMs`, so several fit side by side.
const REPLAYS_AT_ONCE = 3;

export const test = base.extend<{
  served: Served;
  hunt: (options: Options) => Promise<Hunt>;
  replay: (options: Options, counterexample: Counterexample, times: number, origin?: string) => Promise<string[]>;
}>({
  served: [{ example: 'counter' }, { option: true }],

  async baseURL({ served }, use) {
    const server = await startExample(served.example, served);
    await use(server.origin);
    await server.close();
  },

  /** `replicas.search`, timed. What it finds is attached. */
  async hunt({ replicas }, use, testInfo) {
    await use(async (options) => {
      const start = performance.now();
      let foundAfterMs: number | undefined;
      function ignore() {
        foundAfterMs ??= performance.now() - start;
        return false;
      }
      const { runs, counterexample } = await replicas.search({ ...options, ignore });
      if (counterexample) {
        const body = JSON.stringify(counterexample);
        await testInfo.attach('counterexample.json', { body, contentType: 'application/json' });
      }
      return { runs, counterexample, foundAfterMs };
    });
  },

  /** Runs a stored plan as FAULTS_REPLAY does. Gives, for each time, the check that failed or else the verdict. */
  async replay({ browser, baseURL }, use) {
    const host = new Host(browser, { baseURL });
    await use(async (options, { plan }, times, origin = baseURL) => {
      const clients = Array.from({ length: 3 }, () => ({ baseURL: origin }));
      const driver = new ReplicasDriver(host, resolveOptions({ ...options, clients }));
      const results: string[] = [];
      let started = 0;
      async function replayInTurn() {
        while (started++ < times) {
          const stored = driver.revive(JSON.parse(JSON.stringify(plan)), 'the counterexample');
          const outcome = await driver.run(stored, { purpose: 'confirm' });
          results.push(outcome.verdict === 'fail' ? outcome.failure.check : outcome.verdict);
        }
      }
      await Promise.all(Array.from({ length: REPLAYS_AT_ONCE }, replayInTurn)).finally(() => driver.close());
      return results;
    });
    await host.close();
  },
});

export function timesFailed({ failure }: Counterexample, replays: string[]) {
  return replays.filter((result) => result === failure.check).length;
}

/** Declares a test against its own server. */
export function withServer(served: Served, declare: () => void) {
  test.describe(() => {
    test.use({ served });
    declare();
  });
}

/** The size of a counterexample, as an easy mutant states its minimum. */
export function sizeOf({ failure, plan }: Counterexample) {
  return { check: failure.check, steps: plan.steps.length, clients: (plan as any).clients.length };
}

/** A plan in one line, as in "hold 0, add 0 (1), cut 0". */
export function outlineOf({ plan }: Counterexample) {
  const words = plan.steps.map(({ kind, action, client, direction, args }: any) =>
    [action ?? kind, direction, client, args && `(${JSON.stringify(args.value)})`]
      .filter((word) => word !== undefined)
      .join(' '),
  );
  return words.join(', ') || 'no steps';
}
