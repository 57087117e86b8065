import type { Browser, BrowserContextOptions } from '@playwright/test';
import { proxyKeyHash } from '../../wire/certificate.js';
import { BrowserCdp } from './cdp.js';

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

/** The browser that clients run in. */
export class Host {
  readonly cdp: BrowserCdp;
  private trustsProxies?: Promise<unknown>;

  constructor(
    readonly browser: Browser,
    readonly use: ProjectUse,
  ) {
    this.cdp = new BrowserCdp(browser);
  }

  /** For a browser that was not launched with the proxies' key, the only way is to ignore all certificate errors. */
  async trustProxyCertificates(): Promise<void> {
    if (browsersWithKey.has(this.browser)) return;
    await (this.trustsProxies ??= this.cdp.ignoreCertificateErrors());
  }

  async close(): Promise<void> {
    await this.cdp.close();
  }
}
