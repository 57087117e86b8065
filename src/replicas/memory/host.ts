import { seedFor } from '../../search/dice.js';
import type { Escapes } from './escapes.js';
import { type Random, seededRandom } from './random.js';
import type { VirtualClock } from './time/virtual-clock.js';

/** The server or one client, through all its restarts and reloads in one run. */
export class SimulatedHost {
  /** Its `Math.random`. */
  readonly random: Random;
  /** Decides whether its tasks come before or after another host's that are due at the same moment. */
  readonly tieSeed: number;
  private readonly byteSources = new Map<number, Random>();

  constructor(
    /** As in "client 1". */
    readonly name: string,
    readonly clock: VirtualClock,
    readonly escapes: Escapes,
    private readonly seed: number,
  ) {
    this.random = seededRandom(seed, name);
    this.tieSeed = seedFor(seed, name, 'ties');
  }

  /** Each size has its own sequence: a library refills a pool that outlives runs, and so at any moment of one. */
  randomBytes(size: number): Buffer {
    if (!this.byteSources.has(size)) this.byteSources.set(size, seededRandom(this.seed, this.name, 'bytes', size));
    const random = this.byteSources.get(size)!;
    const bytes = Buffer.alloc(size);
    for (let at = 0; at < size; at++) bytes[at] = random() * 256;
    return bytes;
  }
}
