import type { Counterexample, ReplicasOptions } from 'playwright-faults';
import { test as base } from 'playwright-faults';
import { ClientBrowser } from '../../dist/src/replicas/browser/client-browser.js';
import { browserDriver } from '../support/browser-driver.js';
import { type Replacement, startExample } from '../support/example-server.js';
import { replayed } from '../support/replays.js';
import { type Timed, timedSearch } from '../support/timed-search.js';

export type Options = ReplicasOptions<any, any>;

export interface Served {
  example: string;
  replacements?: Replacement[];
  env?: Record<string, string>;
}

// A failing replay spends most of its time waiting out `graceMs`, so several fit side by side.
const REPLAYS_AT_ONCE = 3;

export const test = base.extend<{
  served: Served;
  hunt: (options: Options) => Promise<Timed>;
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
      const result = await timedSearch(replicas, options);
      if (result.counterexample) {
        const body = JSON.stringify(result.counterexample);
        await testInfo.attach('counterexample.json', { body, contentType: 'application/json' });
      }
      return result;
    });
  },

  async replay({ browser, baseURL }, use) {
    const clientBrowser = new ClientBrowser(browser, { baseURL });
    await use((options, counterexample, times, origin = baseURL) => {
      const clients = Array.from({ length: 3 }, () => ({ baseURL: origin }));
      const driver = browserDriver(clientBrowser, { ...options, clients });
      return replayed(driver, counterexample, times, REPLAYS_AT_ONCE);
    });
    await clientBrowser.close();
  },
});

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

/** A failure of a correct app in one line, with the seed that brings it back. */
export function describeAlarm(alarm: Counterexample) {
  return `seed ${alarm.seed}: ${alarm.failure.message} (${outlineOf(alarm)})`;
}
