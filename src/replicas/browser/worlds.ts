import { resolve } from 'node:path';
import type { Stage } from '../../search/driver.js';
import type { AppSpec } from '../options.js';
import type { Worlds } from '../run/world.js';
import { DevicePool } from './device-pool.js';
import type { ClientBrowser } from './client-browser.js';
import { ServerProcess } from './server-process.js';
import { BrowserWorld } from './world.js';

/** Makes Worlds of real pages. A browser takes no seed. */
export class BrowserWorlds implements Worlds {
  private readonly pool: DevicePool;
  private readonly server?: ServerProcess;

  constructor(
    private readonly clientBrowser: ClientBrowser,
    private readonly app: AppSpec,
  ) {
    this.pool = new DevicePool(clientBrowser, app);
    const { command, url, cwd = '', env } = app.server ?? {};
    if (command && url)
      this.server = new ServerProcess({ command, url, env, cwd: resolve(clientBrowser.use.configFolder ?? '', cwd) });
  }

  make({ stage }: { seed: number; stage?: Stage }): BrowserWorld {
    return new BrowserWorld(this.clientBrowser, this.app, this.pool, this.server, stage);
  }

  close(): Promise<void> {
    return this.pool.close().finally(() => this.server?.close());
  }
}
