// Stored plans replay only as long as these functions stay as they are.

/** Folds a 32-bit value into a key. A draw is keyed by what it is for, so that removing one shifts no other. */
export function mix(key: number, value: number): number {
  let bits = Math.imul(key ^ value, 0x9e3779b1) + 0x7f4a7c15;
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return bits ^ (bits >>> 16);
}

export function keyOfSeed(seed: number): number {
  return mix(mix(0, Math.floor(seed / 0x1_0000_0000)), seed);
}

/** From 0, and below 1. */
export function fraction(key: number): number {
  return (key >>> 0) / 0x1_0000_0000;
}

/** Counts what a node does within one instant, and keys each of them by the time and that count. */
export class InstantKeys {
  /** How many keys were made at this instant before the last one. */
  nth = 0;
  private time = -1;
  private instant = 0;

  constructor(private readonly root: number) {}

  next(time: number): number {
    if (time === this.time) return mix(this.instant, ++this.nth);
    const whole = Math.floor(time);
    this.time = time;
    this.nth = 0;
    this.instant = mix(whole === time ? this.root : mix(this.root, (time - whole) * 0x1_0000_0000), whole);
    return this.instant;
  }
}
