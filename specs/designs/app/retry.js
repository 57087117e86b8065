const FIXED_MS = 500;
const BACK_OFF = { firstMs: 250, mostMs: 30_000 };
const GATE = { closedMs: 3000, checkMs: 1000 };

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** The pauses between the tries of one job. */
export class Retry {
  #failures = 0;
  #waiting = new Set();
  #loop;

  constructor(design) {
    this.policy = design.retry;
    if (design.retriesWhenOnline) addEventListener('online', () => this.#waiting.forEach(({ end }) => end()));
  }

  succeeded() {
    this.#failures = 0;
  }

  pause() {
    return new Promise((resolve) => {
      const waiter = {
        dueAt: Date.now() + GATE.closedMs,
        end: () => {
          clearTimeout(waiter.timer);
          this.#waiting.delete(waiter);
          resolve();
        },
      };
      this.#waiting.add(waiter);
      if (this.policy !== 'gated') waiter.timer = setTimeout(waiter.end, this.#nextMs());
      else if (!this.#loop) this.#loop = setInterval(() => this.#endDue(), GATE.checkMs);
    });
  }

  /** Tries `job` until it works. */
  async until(job) {
    for (;;) {
      try {
        const result = await job();
        this.succeeded();
        return result;
      } catch {
        await this.pause();
      }
    }
  }

  #endDue() {
    for (const { dueAt, end } of this.#waiting) if (Date.now() >= dueAt) end();
  }

  #nextMs() {
    if (this.policy !== 'backOff') return FIXED_MS;
    const ms = Math.min(BACK_OFF.mostMs, BACK_OFF.firstMs * 2 ** this.#failures++);
    return Math.round(ms * (0.5 + Math.random() / 2));
  }
}
