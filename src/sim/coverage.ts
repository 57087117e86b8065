import { count, listed } from '../format/words.js';
import type { Coverage } from '../search/driver.js';
import { neverFiredLines } from '../search/fault-choice.js';
import type { Simulation } from './engine/simulation.js';

/** What a campaign's runs have covered. */
export class SimCoverage {
  reruns = 0;
  private runs = 0;
  private simulatedMs = 0;
  private hasNodeWorked = false;
  private readonly fired: Map<string, number>;
  private readonly reached: Map<string, number>;

  constructor(kinds: string[], sometimes: string[]) {
    this.fired = new Map(kinds.map((kind) => [kind, 0]));
    this.reached = new Map(sometimes.map((name) => [name, 0]));
  }

  add(sim: Simulation): void {
    this.runs++;
    this.simulatedMs += sim.time;
    this.hasNodeWorked ||= sim.sequence > 0 || sim.requestsHandled > 0;
    for (const { kind } of sim.script.fired) this.fired.set(kind, this.fired.get(kind)! + 1);
    for (const [name, runs] of this.reached) {
      if (!sim.checks.unreached.some(([unreached]) => unreached === name)) this.reached.set(name, runs + 1);
    }
  }

  report(): Coverage {
    const fired = [...this.fired].filter(([, times]) => times > 0);
    const idle = [...this.fired].filter(([, times]) => times === 0).map(([kind]) => kind);
    const missed = [...this.reached].filter(([, runs]) => runs === 0).map(([name]) => `"${name}"`);
    const lines = [
      `${count(Math.round(this.simulatedMs / 1000), 'simulated second')}; ${count(this.reruns, 'run')} repeated, with the same trace`,
      ...(fired.length > 0 ? [`Steps: ${fired.map(([kind, times]) => count(times, kind, kind)).join(', ')}`] : []),
      ...Array.from(
        this.reached,
        ([name, runs]) => `Sometimes ${name}: in ${count(runs, 'run')} of ${this.runs.toLocaleString('en-US')}`,
      ),
    ];
    const warnings = neverFiredLines(idle);
    let vacuous: string | undefined;
    if (missed.length > 0) {
      vacuous = `no run reached the "sometimes" ${missed.length > 1 ? 'conditions' : 'condition'} ${listed(missed)}. Search longer, raise "until", or check the condition.`;
    } else if (!this.hasNodeWorked) {
      vacuous = 'no node sent a message, set a timer or got a request. Start something in init, or give "requests".';
    }
    return { lines, warnings, vacuous };
  }
}
