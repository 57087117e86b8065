// All that the World of real pages asks of Chromium's DevTools protocol.
import type { Browser, CDPSession, Page, Response } from '@playwright/test';
import { within } from '../../browser/callback.js';
import { watchPageErrors } from '../../browser/page-errors.js';
import type { PageObserver } from '../run/world.js';
import { LIMITS_MS } from './limits.js';
import { BLANK, type PageControl } from './page-control.js';

/** Commands for a whole browser. Its session is made at the first one. */
export class BrowserCdp {
  private session?: Promise<CDPSession>;

  constructor(private readonly browser: Browser) {}

  async ignoreCertificateErrors(): Promise<void> {
    await (await this.connect()).send('Security.setIgnoreCertificateErrors', { ignore: true });
  }

  async endSharedWorkers(contextId: string | undefined): Promise<void> {
    const session = await this.connect();
    const { targetInfos } = await session.send('Target.getTargets', { filter: [{ type: 'shared_worker' }] });
    const workers = targetInfos.filter(({ browserContextId }) => browserContextId === contextId);
    await Promise.allSettled(workers.map(({ targetId }) => session.send('Target.closeTarget', { targetId })));
  }

  async close(): Promise<void> {
    await this.session?.then((session) => session.detach()).catch(() => {});
  }

  private connect(): Promise<CDPSession> {
    return (this.session ??= this.browser.newBrowserCDPSession());
  }
}

/** Commands for one page. */
export class PageCdp implements PageControl {
  private startScript?: Promise<{ identifier: string }>;

  private constructor(
    private readonly page: Page,
    private readonly session: CDPSession,
    private readonly browser: BrowserCdp,
  ) {}

  /** Tells `observer` of all but the page's console. */
  static async attach(page: Page, observer: PageObserver, browser: BrowserCdp): Promise<PageCdp> {
    const session = await page.context().newCDPSession(page);
    // Playwright's `framenavigated` also fires for `pushState`, and its `domcontentloaded` after the first requests.
    session.on('Page.frameNavigated', ({ frame }) => {
      if (!frame.parentId && frame.url !== BLANK) observer.loaded();
    });
    // With a listener for its `dialog` event, Playwright would no longer dismiss them.
    session.on('Page.javascriptDialogOpening', ({ type, message }) => {
      if (type !== 'beforeunload') observer.said('dialog', message);
    });
    await Promise.all([
      session.send('Page.enable'),
      watchPageErrors(
        session,
        (error) => observer.threw(error),
        (error) => observer.handled(error),
      ),
    ]);
    return new PageCdp(page, session, browser);
  }

  async crash(cutLink: () => void, unload: () => Promise<void>): Promise<void> {
    const { session } = this;
    await limited(session.send('Emulation.setScriptExecutionDisabled', { value: true }));
    // A shared worker would outlive its page for a moment, and could save what a real crash loses.
    await this.browser.endSharedWorkers((await session.send('Target.getTargetInfo')).targetInfo.browserContextId);
    cutLink();
    // This erases its listeners. It may unload only after the next page has loaded, when scripts are on again.
    await limited(session.send('Runtime.evaluate', { expression: 'void document.open()' }));
    await unload();
    await limited(session.send('Emulation.setScriptExecutionDisabled', { value: false }));
  }

  watchDocuments(): () => Promise<boolean> {
    let isFromNetwork = false;
    const onResponse = (response: Response): boolean =>
      (isFromNetwork ||=
        response.request().isNavigationRequest() && !response.fromServiceWorker() && !response.frame().parentFrame());
    this.page.on('response', onResponse);
    return async () => (this.page.off('response', onResponse), isFromNetwork);
  }

  /** `Page.setWebLifecycleState` freezes nothing; the debugger does. */
  async freeze(): Promise<void> {
    await limited(this.session.send('Debugger.enable'));
    await limited(this.session.send('Debugger.pause'));
  }

  thaw(): Promise<void> {
    return limited(this.session.send('Debugger.disable'));
  }

  setStartScript(source: string): Promise<void> {
    const { session } = this;
    // A page that is loading may not know the old one. Where that stays, the new one runs after it and prevails.
    const removed = this.startScript
      ?.then(({ identifier }) => session.send('Page.removeScriptToEvaluateOnNewDocument', { identifier }))
      .catch(() => {});
    this.startScript = session.send('Page.addScriptToEvaluateOnNewDocument', { source });
    return limited(Promise.all([removed, this.startScript]));
  }
}

async function limited(command: Promise<unknown>): Promise<void> {
  await within(LIMITS_MS.command, command);
}
