import { createHash } from 'node:crypto';
import * as fc from 'fast-check';

/** A seed for one purpose, made from a root seed and whatever names that purpose. */
export function seedFor(...parts: (string | number)[]): number {
  return createHash('sha256').update(parts.join('/')).digest().readUInt32BE() >>> 1;
}

/** Hands out fast-check's own source of randomness, which it otherwise only lends to arbitraries. */
class RandomSource extends fc.Arbitrary<fc.Random> {
  generate(random: fc.Random): fc.Value<fc.Random> {
    return new fc.Value(random.clone(), undefined);
  }
  canShrinkWithoutContext(_value: unknown): _value is fc.Random {
    return false;
  }
  shrink(): never {
    throw new Error('A source of randomness does not shrink.');
  }
}

export async function randomFor(seed: number): Promise<fc.Random> {
  // `sample` is async from fast-check 5 on.
  const [random] = await Promise.resolve(fc.sample(new RandomSource(), { seed, numRuns: 1 }));
  return random!;
}

/** The seeded choices that a plan is made from. */
export class Dice {
  private constructor(private readonly random: fc.Random) {}

  static async from(seed: number): Promise<Dice> {
    return new Dice(await randomFor(seed));
  }

  /** Both ends are included. */
  int(min: number, max: number): number {
    return this.random.nextInt(min, max);
  }

  seed(): number {
    return this.int(0, 0x7fffffff);
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.int(0, items.length - 1)]!;
  }

  weighted<T>(items: readonly T[], weightOf: (item: T) => number): T {
    let left = this.fraction() * items.reduce((sum, item) => sum + weightOf(item), 0);
    return items.find((item) => (left -= weightOf(item)) < 0) ?? items.at(-1)!;
  }

  shuffled<T>(items: readonly T[]): T[] {
    const left = [...items];
    return items.map(() => left.splice(this.int(0, left.length - 1), 1)[0]!);
  }

  /** The features that one run turns on: at least one, if there are any. With all on, some hide the bugs of others. */
  swarm<T>(items: readonly T[]): T[] {
    if (items.length === 0) return [];
    const share = this.pick([0.25, 0.5, 0.5, 1]);
    const chosen = items.filter(() => this.chance(share));
    return chosen.length > 0 ? chosen : [this.pick(items)];
  }

  /** From 0 up to 1. From fast-check 5 on, its source gives only whole numbers. */
  private fraction(): number {
    return (this.int(0, 2 ** 26 - 1) * 2 ** 27 + this.int(0, 2 ** 27 - 1)) / 2 ** 53;
  }
}
