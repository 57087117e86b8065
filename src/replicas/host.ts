import type { Browser, BrowserContextOptions, CDPSession } from '@playwright/test';

/** What a test's project sets, of what the proxy must know. */
export type ProjectUse = Pick<BrowserContextOptions, 'baseURL' | 'proxy' | 'ignoreHTTPSErrors'> & {
  actionTimeout?: number;
};

/** The browser that clients run in. */
export class Host {
  private session?: Promise<CDPSession>;
  private trustsProxies?: Promise<unknown>;

  constructor(
    readonly browser: Browser,
    readonly use: ProjectUse,
  ) {}

  browserSession(): Promise<CDPSession> {
    return (this.session ??= this.browser.newBrowserCDPSession());
  }

  /** A context's `ignoreHTTPSErrors` covers its pages, but not the scripts of service workers and shared workers. */
  async trustProxyCertificates(): Promise<void> {
    this.trustsProxies ??= this.browserSession().then((session) =>
      session.send('Security.setIgnoreCertificateErrors', { ignore: true }),
    );
    await this.trustsProxies;
  }

  async close(): Promise<void> {
    await this.session?.then((session) => session.detach()).catch(() => {});
  }
}
