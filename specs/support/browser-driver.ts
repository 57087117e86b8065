import type { Host } from '../../dist/src/replicas/browser/host.js';
import { BrowserWorlds } from '../../dist/src/replicas/browser/worlds.js';
import { ReplicasDriver } from '../../dist/src/replicas/driver.js';
import { resolveOptions } from '../../dist/src/replicas/options.js';

/** The driver that the fixture would make for these options. */
export function browserDriver(host: Host, options: any) {
  const spec = resolveOptions(options);
  return new ReplicasDriver(new BrowserWorlds(host, spec), spec);
}
