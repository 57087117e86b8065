import { test as base } from 'playwright-faults';
import { LastFailures } from '../../src/search/last-failures.js';
import { counterexamplesFolder } from '../../src/search/report-folder.js';
import { toyDriver } from '../support/toy-driver.mjs';

/** `toy` has `fuzz` and `search`, whose options are those of a campaign and of the toy driver. */
export const test = base.extend<{ toy: any }>({
  async toy({ _faultsCampaigns }: any, use, { config, project, titlePath }) {
    // What a red run of these tests has left would be replayed in place of their searches.
    const whole = { index: 0, of: 1 };
    for (const call of [0, 1, 2]) {
      const own = { project: project.name, file: `specs/${titlePath[0]}`, titlePath: titlePath.slice(1), call };
      new LastFailures(counterexamplesFolder(config), own, { part: whole, repeat: whole }).remove();
    }
    await use(_faultsCampaigns.searcher(async (options) => toyDriver(options)));
  },
});

export async function printedBy(work: () => Promise<any>) {
  const { log, warn } = console;
  const lines: string[] = [];
  console.log = console.warn = (text) => lines.push(text);
  const result = await work().finally(() => Object.assign(console, { log, warn }));
  return { result, printed: lines.join('\n') };
}

/** Stops `performance.now` for `work`, which moves it by `clock.ms`. */
export async function onStoppedClock<T>(work: (clock: { ms: number; start: number }) => Promise<T>) {
  const clock = { ms: 0, start: Math.ceil(performance.now()) };
  performance.now = () => clock.start + clock.ms;
  return work(clock).finally(() => Reflect.deleteProperty(performance, 'now'));
}
