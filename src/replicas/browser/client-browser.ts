import type { Browser, BrowserContextOptions, Page } from '@playwright/test';
import { proxyKeyHash } from '../../wire/certificate.js';
import type { PageObserver } from '../run/world.js';
import { BrowserCdp, PageCdp } from './cdp.js';
import { FirefoxPage } from './firefox.js';
import type { PageControl } from './page-control.js';

/** What a test's project sets, of what the proxy must know. */
export type ProjectUse = Pick<BrowserContextOptions, 'baseURL' | 'proxy' | 'ignoreHTTPSErrors'> & {
  actionTimeout?: number;
  /** Where `server.cwd` starts from. */
  configFolder?: string;
};

const TRUSTED_KEYS = '--ignore-certificate-errors-spki-list=';
const browsersWithKey = new WeakSet<Browser>();

/**
 * Launches a browser that trusts the proxies' key, and verifies all other certificates as ever. A context's
 * `ignoreHTTPSErrors` would cover its pages, but not its service workers and shared workers.
 */
export async function launchWithProxyKey(
  args: readonly string[],
  launch: (args: string[]) => Promise<Browser>,
): Promise<Browser> {
  const own = args.findLast((arg) => arg.startsWith(TRUSTED_KEYS));
  const browser = await launch([...args, (own ? `${own},` : TRUSTED_KEYS) + proxyKeyHash()]);
  browsersWithKey.add(browser);
  return browser;
}

export const FIREFOX_PREFERENCES = {
  // Otherwise loopback goes round the proxy, and no fault touches it.
  'network.proxy.allow_hijacking_localhost': true,
  // After each failure it would hold the next handshake back, for up to a minute.
  'network.websocket.delay-failed-reconnects': false,
};

/** The browser that clients run in. */
export class ClientBrowser {
  readonly isFirefox: boolean;
  private readonly cdp: BrowserCdp;
  private trustsProxies?: Promise<unknown>;

  constructor(
    readonly browser: Browser,
    readonly use: ProjectUse,
  ) {
    this.isFirefox = browser.browserType().name() === 'firefox';
    this.cdp = new BrowserCdp(browser);
  }

  controlOf(page: Page, observer: PageObserver): Promise<PageControl> {
    return this.isFirefox ? FirefoxPage.attach(page, observer) : PageCdp.attach(page, observer, this.cdp);
  }

  /** For a browser that was not launched with the proxies' key, the only way is to ignore all certificate errors. */
  async trustProxyCertificates(): Promise<void> {
    // In Firefox, a context's `ignoreHTTPSErrors` covers its workers.
    if (this.isFirefox || browsersWithKey.has(this.browser)) return;
    await (this.trustsProxies ??= this.cdp.ignoreCertificateErrors());
  }

  async close(): Promise<void> {
    await this.cdp.close();
  }
}
