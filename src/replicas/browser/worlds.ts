import { resolve } from 'node:path';
import type { Stage } from '../../search/driver.js';
import type { AppSpec } from '../options.js';
import type { Worlds } from '../run/world.js';
import { DevicePool } from './device-pool.js';
import type { Host } from './host.js';
import { ServerProcess } from './server-process.js';
import { BrowserWorld } from './world.js';

/** Makes Worlds of real pages. A browser takes no seed. */
export class BrowserWorlds implements Worlds {
  private readonly pool: DevicePool;
  private readonly server?: ServerProcess;

  constructor(
    private readonly host: Host,
    private readonly app: AppSpec,
  ) {
    this.pool = new DevicePool(host, app);
    const { command, url, cwd = '', env } = app.server ?? {};
    if (command && url)
      this.server = new ServerProcess({ command, url, env, cwd: resolve(host.use.configFolder ?? '', cwd) });
  }

  make({ stage }: { seed: number; stage?: Stage }): BrowserWorld {
    return new BrowserWorld(this.host, this.app, this.pool, this.server, stage);
  }

  close(): Promise<void> {
    return this.pool.close().finally(() => this.server?.close());
  }
}
