import type { Page } from '@playwright/test';
import { within } from '../../browser/callback.js';
import { noop } from '../noop.js';
import { isLocal } from './local.js';

/**
 * Turns off the Content Security Policy of each local page that a tab loads, since it could forbid a redirected
 * WebSocket. Any other page keeps its own. Returns the way to let go.
 */
export async function bypassLocalPolicies(page: Page): Promise<() => Promise<unknown>> {
  const session = await page.context().newCDPSession(page);
  const { targetId: mainFrameId } = (await session.send('Target.getTargetInfo')).targetInfo;
  /** The frames in which a local page is loading, and whether it has committed. */
  const loading = new Map<string, boolean>();
  let isBypassing = false;

  // Once a navigation has begun, the switch can still be turned on for it, but not off. So it is only on while a local
  // page is loading, which is when its policy is read.
  function update(): void {
    if (isBypassing === loading.size > 0) return;
    isBypassing = !isBypassing;
    session.send('Page.setBypassCSP', { enabled: isBypassing }).catch(noop);
  }
  function begin(frameId: string, url: string): void {
    if (frameId === mainFrameId) loading.clear();
    const isWanted = isLocal(url) && (frameId === mainFrameId || isLocal(page.url()));
    if (isWanted) loading.set(frameId, false);
    else loading.delete(frameId);
    update();
  }
  function end({ frameId }: { frameId: string }): void {
    loading.delete(frameId);
    update();
  }

  session.on('Fetch.requestPaused', ({ requestId, frameId, request }) => {
    begin(frameId, request.url);
    session.send('Fetch.continueRequest', { requestId }).catch(noop);
  });
  // A page that comes from a service worker is not paused.
  session.on('Page.frameStartedNavigating', ({ frameId, url, navigationType }) => {
    if (!/sameDocument/i.test(navigationType)) begin(frameId, url);
  });
  session.on('Page.frameNavigated', ({ frame }) => loading.has(frame.id) && loading.set(frame.id, true));
  session.on(
    'Page.lifecycleEvent',
    (event) => event.name === 'DOMContentLoaded' && loading.get(event.frameId) && end(event),
  );
  session.on('Page.frameStoppedLoading', end).on('Page.frameDetached', end);
  await Promise.all([
    session.send('Page.enable'),
    session.send('Page.setLifecycleEventsEnabled', { enabled: true }),
    session.send('Fetch.enable', { patterns: [{ resourceType: 'Document' }] }),
  ]);
  return () => within(1000, session.detach().catch(noop));
}
