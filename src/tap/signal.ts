/** Lets code wait for a condition on state that others change. */
export class Signal {
  private readonly waiters = new Set<() => void>();

  /** Call it after each change. */
  notify(): void {
    for (const check of this.waiters) check();
  }

  /** True as soon as the condition holds; false if time runs out first. */
  until(condition: () => unknown, timeoutMs = Infinity): Promise<boolean> {
    if (condition()) return Promise.resolve(true);
    return new Promise((resolve) => {
      const finish = (result: boolean): void => {
        clearTimeout(timer);
        this.waiters.delete(check);
        resolve(result);
      };
      const check = (): void => {
        if (condition()) finish(true);
      };
      const timer = timeoutMs < 2 ** 31 ? setTimeout(finish, timeoutMs, false) : undefined;
      this.waiters.add(check);
    });
  }
}
