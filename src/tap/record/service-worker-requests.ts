import type { Session } from '../../browser/sessions.js';

const ASSET = /^(image|font|audio|video)\/|^text\/(html|css)$|javascript|wasm|manifest/;

/**
 * Tells the data that a service worker fetches for itself from the assets that it stores, and from what it passes on,
 * which reaches the page as a response of its own.
 */
export class ServiceWorkerRequests {
  /** The method and URL of each open request. */
  private readonly ofPages = new Map<string, string>();
  private readonly ofWorkers = new Map<string, { asked: string; isPassedOn: boolean }>();

  watch(session: Session): void {
    const open = new Set<string>();
    session.on('Network.requestWillBeSent', ({ requestId, request, redirectResponse }) => {
      if (redirectResponse) return;
      const asked = `${request.method} ${request.url}`;
      open.add(requestId);
      if (session.type === 'service_worker') {
        this.ofWorkers.set(requestId, { asked, isPassedOn: [...this.ofPages.values()].includes(asked) });
      } else {
        this.ofPages.set(requestId, asked);
        // The two sessions tell of their requests in any order.
        for (const each of this.ofWorkers.values()) each.isPassedOn ||= each.asked === asked;
      }
    });
    const forget = (requestId: string): void => {
      for (const holder of [open, this.ofPages, this.ofWorkers]) holder.delete(requestId);
    };
    session.on('Network.loadingFinished', ({ requestId }) => forget(requestId));
    // After the other listeners, which may still ask about it.
    session.on('Network.loadingFailed', ({ requestId }) => queueMicrotask(() => forget(requestId)));
    session.on('Page.frameNavigated', ({ frame }) => frame.id === session.targetId && open.forEach(forget));
    void session.closed.then(() => open.forEach(forget));
  }

  isOwn(requestId: string, mimeType = ''): boolean {
    return this.ofWorkers.get(requestId)?.isPassedOn === false && !ASSET.test(mimeType);
  }
}
