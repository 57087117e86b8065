import type { ClientBrowser } from '../../dist/src/replicas/browser/client-browser.js';
import { BrowserWorlds } from '../../dist/src/replicas/browser/worlds.js';
import { ReplicasDriver } from '../../dist/src/replicas/driver.js';
import { resolveOptions } from '../../dist/src/replicas/options.js';

/** The driver that the fixture would make for these options. */
export function browserDriver(clientBrowser: ClientBrowser, options: any) {
  const spec = resolveOptions(options);
  return new ReplicasDriver(new BrowserWorlds(clientBrowser, spec), spec);
}
