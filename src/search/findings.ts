import type { Failure, Plan } from '../format/counterexample.js';
import type { Finding } from '../format/finding.js';
import type { Driver } from './driver.js';
import { bugKeyOf, isWithin } from './likeness.js';

/** A campaign's findings: the distinct ones that have been shrunk, and those that wait for that. */
export class Findings {
  shrunk: Finding[] = [];
  waiting: Finding[] = [];
  /** The keys of the shrunk ones, and of failures that came down to one of them. */
  private readonly known = new Set<string>();

  constructor(
    private readonly driver: Pick<Driver<Plan>, 'sameAction'>,
    private readonly max: number,
  ) {}

  /** What there is to report, if the campaign ends now. */
  get all(): Finding[] {
    const keys = new Set(this.known);
    const isNew = ({ counterexample: { failure } }: Finding): boolean =>
      keys.size < keys.add(bugKeyOf(this.driver, failure)).size;
    return [...this.shrunk, ...this.waiting.filter(isNew)].slice(0, this.max);
  }

  get isFull(): boolean {
    return this.shrunk.length >= this.max;
  }

  /** Takes over from an earlier attempt. */
  restore(findings: readonly Finding[]): void {
    this.shrunk = findings.filter(({ isShrunk }) => isShrunk);
    this.waiting = findings.filter(({ isShrunk }) => !isShrunk);
    for (const { counterexample } of this.shrunk) this.remember(counterexample.failure);
  }

  has(failure: Failure): boolean {
    return this.known.has(bugKeyOf(this.driver, failure));
  }

  remember(failure: Failure): void {
    this.known.add(bugKeyOf(this.driver, failure));
  }

  /** Adds what `seen` was shrunk to. False if that is a bug which was found before. */
  add(finding: Finding, seen: Failure): boolean {
    const { failure } = finding.counterexample;
    if (this.has(failure)) {
      this.remember(seen);
      return false;
    }
    this.remember(failure);
    const bugKey = this.max > 1 ? bugKeyOf(this.driver, failure) : undefined;
    this.shrunk.push({ ...finding, bugKey, isShrunk: true });
    return true;
  }

  /**
   * Whether a replay of `wanted` should go past `failure`. Other bugs would hide it, or draw its shrinking to
   * themselves. One that it may come down to is let through, or a plan on the way there would pass for a new bug.
   */
  isInTheWay(failure: Failure, wanted: Failure): boolean {
    return this.has(failure) && !isWithin(this.driver, failure, wanted);
  }
}
