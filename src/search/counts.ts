/** How often each fault has fired in a campaign, or each action has run. */
export class Counts<Name extends string = string> {
  private readonly times: Map<Name, number>;

  /** These names are counted from 0. */
  constructor(names: Iterable<Name> = []) {
    this.times = new Map(Array.from(names, (name) => [name, 0]));
  }

  add(name: Name): void {
    this.times.set(name, this.of(name) + 1);
  }

  of(name: Name): number {
    return this.times.get(name) ?? 0;
  }

  get isEmpty(): boolean {
    return this.zeros.length === this.times.size;
  }

  get zeros(): Name[] {
    return [...this.times.keys()].filter((name) => this.of(name) === 0);
  }

  get record(): Record<string, number> {
    return Object.fromEntries(this.times);
  }

  /** Such as "Faults fired: cut 12, hold 3", or no line while nothing has been counted. */
  lines(title: string): string[] {
    const parts = [...this.times].flatMap(([name, times]) =>
      times > 0 ? `${name} ${times.toLocaleString('en-US')}` : [],
    );
    return parts.length > 0 ? [`${title}: ${parts.join(', ')}`] : [];
  }
}
