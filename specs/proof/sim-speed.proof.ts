import { execFileSync } from 'node:child_process';
import { test } from '@playwright/test';
import { scriptOf } from '../sim/bundle.js';
import { gate, median } from './gate.js';

const MIN_PERCENT = { 'untraced ping': 25, 'traced ping': 3, 'untraced raft': 3 };

for (const system of ['ping', 'raft']) {
  test(`${system} keeps its share of the bare loop, however long the run`, async () => {
    const script = await scriptOf("import './specs/sim/speed.ts';");
    const results = JSON.parse(execFileSync(process.execPath, [script, system], { encoding: 'utf8' }));
    // Each round has its own yardstick, so a slow moment of the machine cancels out.
    const ratio = (name, to) => median(results[name].rates.map((rate, round) => rate / results[to].rates[round]));
    const perSecond = (name) => Math.round(median(results[name].rates)).toLocaleString('en-US');

    for (const name of [`untraced ${system}`, `traced ${system}`]) {
      const share = 100 * ratio(name, 'bare loop');
      if (name in MIN_PERCENT) {
        await gate({
          name: `sim: ${name}, as a share of the bare loop`,
          target: `at least ${MIN_PERCENT[name]}%`,
          measured: `${share.toFixed(1)}% (${perSecond(name)} of ${perSecond('bare loop')} events a second)`,
          passed: share >= MIN_PERCENT[name],
        });
      }
      const cost = ratio(name, `${name} x10`);
      const bytes = results[`${name} x10`].bytesPerEvent / results[name].bytesPerEvent;
      await gate({
        name: `sim: ${name}, an event of a run ten times as long`,
        target: 'at most 1.5 times the cost, and a trace that grows linearly',
        measured: `${cost.toFixed(2)} times the cost${bytes ? `, ${bytes.toFixed(2)} times the bytes` : ''}`,
        passed: cost <= 1.5 && !(bytes > 1.1),
      });
    }
  });
}
