import { test as base } from 'playwright-faults';
import type { BrowserDevice } from '../../dist/src/replicas/browser/device.js';
import { ClientBrowser } from '../../dist/src/replicas/browser/client-browser.js';
import type { BrowserWorld } from '../../dist/src/replicas/browser/world.js';
import { BrowserWorlds } from '../../dist/src/replicas/browser/worlds.js';
import { startEchoApp } from '../support/echo-app.js';

export const WHO = { runId: 'run', doc: undefined, client: 0, joiner: false };

interface Fixtures {
  echo: Awaited<ReturnType<typeof startEchoApp>>;
  /** A World of the echo app, with these options laid over its own. */
  makeWorld: (options?: object, stage?: any) => BrowserWorld;
  /** It has the echo app open. */
  device: BrowserDevice;
}

export const test = base.extend<Fixtures>({
  async echo({}, use) {
    const echo = await startEchoApp();
    await use(echo);
    echo.close();
  },
  async makeWorld({ browser, echo }, use) {
    const clientBrowser = new ClientBrowser(browser, {});
    const made: { close(): Promise<void> }[] = [];
    await use((options, stage) => {
      const worlds = new BrowserWorlds(clientBrowser, { ...echo.app, clients: [{}], ...options } as any);
      const world = worlds.make({ seed: 1, stage });
      made.push(world, worlds);
      return world;
    });
    for (const each of [...made, clientBrowser]) await each.close();
  },
  async device({ makeWorld }, use) {
    const [device] = await makeWorld().start([0]);
    await device!.open(WHO, 5000);
    await use(device!);
  },
});

/** Lists what a device's pages do from now on. */
export function watchPages(device: BrowserDevice): string[] {
  const heard: string[] = [];
  device.observer = {
    loaded: () => heard.push('loaded'),
    threw: ({ text }) => heard.push(`threw ${text}`),
    handled: ({ text }) => heard.push(`handled ${text}`),
    said: (how, text) => heard.push(`${how} ${text}`),
  };
  return heard;
}
