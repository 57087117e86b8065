import type { AppSpec } from '../options.js';
import { BrowserDevice } from './device.js';
import type { ClientBrowser } from './client-browser.js';

/** Makes blank devices ahead of their run, while the one before it is mostly waiting. Each is used once. */
export class DevicePool {
  private readonly ready = new Map<number, Promise<BrowserDevice>>();
  private isClosed = false;

  constructor(
    private readonly clientBrowser: ClientBrowser,
    private readonly app: AppSpec,
  ) {}

  take(index: number): Promise<BrowserDevice> {
    const device = this.ready.get(index) ?? BrowserDevice.start(this.clientBrowser, this.app, index);
    this.ready.delete(index);
    return device;
  }

  stock(indices: readonly number[]): void {
    // `setup` may write the storage state that its run's contexts are made from.
    if (this.isClosed || this.app.setup) return;
    for (const index of indices.filter((each) => !this.ready.has(each))) {
      const device = BrowserDevice.start(this.clientBrowser, this.app, index);
      // Whoever takes it gets its error.
      device.catch(() => {});
      this.ready.set(index, device);
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.allSettled([...this.ready.values()].map(async (device) => (await device).close()));
  }
}
