/** What the runs of a campaign did and let pass, for its coverage. */
export class Tally {
  skippedSteps = 0;
  owedTokens = 0;
  /** The faults that had an effect, and how often. */
  readonly fired = new Map<string, number>();
  readonly changingActions = new Set<string>();
  readonly endpoints = new Set<string>();
  /** What a rule against false alarms let pass, and how often. */
  readonly waived = new Map<string, number>();

  fire(fault: string): void {
    this.fired.set(fault, (this.fired.get(fault) ?? 0) + 1);
  }

  waive(what: string, amount = 1): void {
    if (amount > 0) this.waived.set(what, (this.waived.get(what) ?? 0) + amount);
  }
}
