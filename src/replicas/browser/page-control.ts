export const BLANK = 'about:blank';

/** What faults need of a page, and Playwright has no method for. Each browser has its own way. */
export interface PageControl {
  /** Calls `cutLink` and then `unload`, and keeps the page from noticing that it ends. */
  crash(cutLink: () => void, unload: () => Promise<void>): Promise<void>;
  /** Call the result once the page has loaded. It says whether a document came from the network, past any service worker. */
  watchDocuments(): () => Promise<boolean>;
  freeze(): Promise<void>;
  thaw(): Promise<void>;
  /** Runs `source` first in each new document. It prevails over those given before. */
  setStartScript(source: string): Promise<void>;
}
