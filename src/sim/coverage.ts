import { count, listed } from '../base/words.js';
import { Counts } from '../search/counts.js';
import type { Coverage } from '../search/driver.js';
import { neverFired, neverFiredLines } from '../search/fault-choice.js';
import { StrategicAdversary } from './adversary.js';
import type { Simulation } from './engine/simulation.js';
import { type SearchSpace, LASTING_KINDS, MESSAGE_KINDS } from './strategy.js';

/** What a campaign's runs have covered. */
export class SimCoverage {
  reruns = 0;
  private runs = 0;
  private simulatedMs = 0;
  private hasNodeWorked = false;
  /** The faults that have had something to act on. */
  private readonly possible = new Set<string>();
  private readonly fired: Counts;
  private readonly reached: Counts;

  constructor(
    private readonly space: SearchSpace,
    private readonly sometimes: string[],
  ) {
    const kinds = [...(space.requests ? ['request'] : []), ...Object.keys(space.faults)];
    this.fired = new Counts(kinds);
    this.reached = new Counts(sometimes);
  }

  add(sim: Simulation): void {
    this.runs++;
    this.simulatedMs += sim.time;
    this.hasNodeWorked ||= sim.sequence > 0 || sim.requestsHandled > 0;
    for (const kind of LASTING_KINDS) if (kind !== 'partition' || sim.hosts.length > 1) this.possible.add(kind);
    if (sim.adversary instanceof StrategicAdversary && sim.adversary.hasMetMessage)
      for (const kind of MESSAGE_KINDS) if (this.space.faults[kind]?.maxRate) this.possible.add(kind);
    for (const { kind } of sim.script.fired) this.fired.add(kind);
    for (const name of this.sometimes)
      if (!sim.checks.unreached.some(([unreached]) => unreached === name)) this.reached.add(name);
  }

  report(): Coverage {
    const idle = this.fired.zeros;
    const missed = this.reached.zeros.map((name) => `"${name}"`);
    const lines = [
      `${count(Math.round(this.simulatedMs / 1000), 'simulated second')}; ${count(this.reruns, 'run')} repeated, with the same trace`,
      ...this.fired.lines('Steps'),
      ...this.sometimes.map(
        (name) =>
          `Sometimes ${name}: in ${count(this.reached.of(name), 'run')} of ${this.runs.toLocaleString('en-US')}`,
      ),
    ];
    const warnings = neverFiredLines(idle);
    let vacuous: string | undefined;
    if (missed.length > 0) {
      vacuous = `no run reached the "sometimes" ${missed.length > 1 ? 'conditions' : 'condition'} ${listed(missed)}. Search longer, raise "until", or check the condition.`;
    } else if (!this.hasNodeWorked) {
      vacuous = 'no node sent a message, set a timer or got a request. Start something in init, or give "requests".';
    }
    const { request, ...faults } = this.fired.record;
    const { missing, unmet } = neverFired(
      idle.filter((kind) => this.possible.has(kind)),
      'Raise `until` or `maxRate`',
    );
    return {
      faults,
      actions: request === undefined ? {} : { request },
      missing: [...missing, ...missed.map((name) => `${name} was never true`)],
      unmet,
      lines,
      warnings,
      vacuous,
    };
  }
}
