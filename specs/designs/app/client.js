import { startCrdt } from './crdt-client.js';
import { isCrdt } from './crdts.js';
import { startOrdered } from './ordered-client.js';

function track({ via, site, hasText }, origin, event, text) {
  const url = new URL('/collect', origin);
  if (site === 'third') url.hostname = url.hostname === 'localhost' ? '127.0.0.1' : 'localhost';
  const body = JSON.stringify({ event, at: Date.now(), label: hasText ? text : undefined });
  if (via === 'beacon') navigator.sendBeacon(url.href, body);
  else fetch(url.href, { method: 'POST', body }).catch(() => {});
}

async function showWhoIsHere(presence) {
  await Promise.resolve();
  return presence.users.length;
}

/** Starts one page of a design, and gives what a user can do with it once it has loaded. */
export async function start(design, where) {
  const { analytics, lock, mistake } = design;
  let wasLost = false;
  const status = {
    opened(isAgain) {
      if (isAgain && mistake === 'throwsOnReconnect') void showWhoIsHere({});
    },
    lost: () => (wasLost = true),
  };
  const { act, read, isSaved, isOpen, refresh } = await (isCrdt(design) ? startCrdt : startOrdered)(
    design,
    where,
    status,
  );
  const isLocked = () => !!lock && (!isOpen() || (wasLost && mistake === 'staysLocked'));
  if (analytics) addEventListener('pagehide', () => track({ ...analytics, via: 'beacon' }, where.origin, 'leave'));

  return {
    read,
    isSaved,
    refresh,
    isEnabled: () => !isLocked(),
    async do(action, step) {
      if (isLocked() && lock === 'readOnly') return undefined;
      if (isLocked()) throw new Error('The input is disabled.');
      if (analytics) track(analytics, where.origin, action, step.token);
      // Nothing catches this one, so a fault makes it an unhandled "Failed to fetch".
      if (design.uncaughtFetch) void fetch(`${where.origin}/presence`);
      return act(action, step);
    },
  };
}
