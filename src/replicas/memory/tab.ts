import type { Page } from './page/page.js';

/** One tab of a device, with the page that it shows and what `open` gave for that. */
export class Tab {
  readonly sessionStorage = new Map<string, string>();
  page?: Page;
  private opened?: { value: unknown };
  private opening?: Promise<unknown>;

  async open(page: Page, callback: () => unknown): Promise<void> {
    this.page = page;
    this.opened = undefined;
    // In a turn of its own: of two hosts that both wait for an `import()`, either could go on first.
    const opening = callIn(page, callback, true);
    this.opening = opening;
    const value = await opening;
    if (this.page === page) this.opened = { value };
  }

  call(callback: (value: unknown) => unknown): Promise<unknown> {
    const { page, opened, opening } = this;
    if (!page || page.isEnded) return Promise.reject(closedError());
    if (opened) return callIn(page, () => callback(opened.value));
    return opening!.then((value) => callIn(page, () => callback(value)));
  }
}

/** As with a browser, a call waits for a frozen page, and fails when its page ends. */
function callIn(page: Page, callback: () => unknown, isTask = page.isFrozen): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const fail = (error: unknown = closedError()): void => {
      page.onEnd.delete(fail);
      reject(error);
    };
    const finish = (value: unknown): void => {
      page.onEnd.delete(fail);
      resolve(value);
    };
    const start = (): void => {
      try {
        page.timers.noteCause(undefined);
        const result = callback();
        if (isThenable(result)) result.then(finish, fail);
        else finish(result);
      } catch (error) {
        fail(error);
      }
    };
    if (page.isEnded) return fail();
    page.onEnd.add(fail);
    if (isTask) page.after(0, start);
    else page.run(start);
  });
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as Partial<PromiseLike<unknown>> | undefined)?.then === 'function';
}

function closedError(): Error {
  return new Error('The page was closed.');
}
