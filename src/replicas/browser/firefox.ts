// What Chromium does through CDP, done with Playwright's public API and a script in each frame.
import type { Page } from '@playwright/test';
import { SetupError } from '../../base/errors.js';
import { bestEffort, hasLoaded } from '../../browser/best-effort.js';
import { type PageError, errorOf } from '../../browser/page-errors.js';
import type { PageObserver } from '../run/world.js';
import { type Notice, watchFrame } from './firefox-script.js';
import type { PageControl } from './page-control.js';

const BINDING = '__playwrightFaults';
const SILENCE = 'playwright-faults.silence';

export class FirefoxPage implements PageControl {
  private constructor(private readonly page: Page) {}

  /** Tells `observer` of all but the page's console. */
  static async attach(page: Page, observer: PageObserver): Promise<FirefoxPage> {
    const rejections = new Map<string, PageError>();
    await page.exposeFunction(BINDING, (notice: Notice) => {
      if (notice.type === 'loaded') observer.loaded();
      else if (notice.type === 'dialog') observer.said('dialog', notice.text);
      else if (notice.type === 'threw') {
        const error = errorOf(notice.text + framesOf(notice.stack), notice.isRejection);
        if (error.isRejection) rejections.set(notice.id, error);
        observer.threw(error);
      } else if (rejections.has(notice.id)) observer.handled(rejections.get(notice.id)!);
    });
    await page.addInitScript(watchFrame, { binding: BINDING, silenceKey: SILENCE });
    return new FirefoxPage(page);
  }

  /** The page may still hear that its sockets have closed, as after a cut just before a crash. */
  async crash(cutLink: () => void, unload: () => Promise<void>): Promise<void> {
    const frames = this.page.frames().filter(hasLoaded);
    await Promise.all(frames.map((frame) => bestEffort(frame.evaluate(`window[Symbol.for('${SILENCE}')]()`))));
    cutLink();
    await unload();
  }

  /** A document that a service worker or the cache has given has no size on the wire. */
  watchDocuments(): () => Promise<boolean> {
    const isFromNetwork = "performance.getEntriesByType('navigation')[0]?.transferSize > 0";
    return async () => !!(await bestEffort(this.page.evaluate(isFromNetwork)));
  }

  freeze(): Promise<void> {
    return Promise.reject(new SetupError('Firefox has no way to freeze a page. Run this test in Chromium.'));
  }

  async thaw(): Promise<void> {}

  async setStartScript(source: string): Promise<void> {
    await this.page.addInitScript(source);
  }
}

/** Firefox writes a frame as `name@place`. */
function framesOf(stack: string): string {
  return Array.from(stack.matchAll(/^(.*?)@(.+)$/gm), ([, name, place]) =>
    name ? `\n  at ${name} (${place})` : `\n  at ${place}`,
  ).join('');
}
