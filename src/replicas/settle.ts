import { setTimeout as sleep } from 'node:timers/promises';
import { within } from '../browser/callback.js';
import { seconds } from '../format/words.js';
import type { Recovery } from '../wire/recovery.js';
import type { Breach } from './checks.js';
import { type Client, LIMITS_MS } from './client.js';
import type { Cluster } from './cluster.js';
import type { Nemesis } from './nemesis.js';
import { type Unreadable, type View, isView, lookAtAll } from './view.js';

export interface Waits {
  /** How long a breach must last once no client is busy, and the most that a pass waits for one that is. */
  graceMs: number;
  /** The most that a breach waits for busy clients. */
  patienceMs: number;
  /** The least that a pass waits: an edit may be on its way that no state shows yet. */
  leastMs: number;
}

export const FULL_PATIENCE_MS = 30_000;
const RETURN_LIMIT_MS = 100;
// States that keep changing may be working off a backlog. They get this many periods of grace to finish.
const GRACES_FOR_CHANGE = 4;
const MAX_POLL_MS = 50;
const MAX_REMINDER_MS = 1000;

export type Judge = (looks: readonly (View | Unreadable)[]) => Promise<Breach | undefined> | Breach | undefined;

export interface Settled {
  views: View[];
  lookedAt: number;
  breach?: Breach;
}

/** Heals every fault, and lets pages open and actions end. An `open` that failed under a fault gets another try. */
export async function healAll(cluster: Cluster, nemesis: Nemesis): Promise<void> {
  await nemesis.healAll();
  await Promise.all(
    cluster.present.map(async (client) => {
      await client.opening;
      if (client.openError) await client.unload();
      client.resume();
      await client.opening;
      if (client.acting) await within(LIMITS_MS.callback, client.acting);
    }),
  );
  await nemesis.reconnect();
}

/** Reads all clients until `judge` finds nothing wrong, or until what it finds has outlasted every excuse. */
export async function settle(
  cluster: Cluster,
  judge: Judge,
  { graceMs, patienceMs, leastMs }: Waits,
): Promise<Settled> {
  const start = performance.now();
  const hasSettled = !!cluster.app.settled;
  let busyAt = start;
  let excusedAt = start;
  let changedAt = start;
  let remindAt = start + Math.min(MAX_REMINDER_MS, graceMs / 2);
  let before: string | undefined;
  for (let pollMs = 2; ; pollMs = Math.min(MAX_POLL_MS, pollMs * 1.5)) {
    await cluster.caughtUp(cluster.present, RETURN_LIMIT_MS);
    const lookedAt = performance.now();
    const wasBusy = cluster.present.some((client) => isBusy(client, undefined, hasSettled));
    const wasOverdue = cluster.present.some(isOverdue);
    const looks = await lookAtAll(cluster);
    const views = looks.filter(isView);
    const breach = await judge(looks);
    const viewOf = (client: Client): View | undefined => views.find((view) => view.client === client);
    const busy = cluster.present.filter((client) => isBusy(client, viewOf(client), hasSettled));
    const excused = cluster.present.filter((client) => busy.includes(client) || isOverdue(client));

    const elapsed = lookedAt - start;
    const states = JSON.stringify(views.map(({ text }) => text));
    if (before !== undefined && states !== before) changedAt = lookedAt;
    before = states;
    if (wasBusy || busy.length > 0) busyAt = lookedAt;
    if (wasBusy || wasOverdue || excused.length > 0) excusedAt = Math.min(lookedAt, start + patienceMs);

    if (!breach) {
      const isCalm = !wasBusy && busy.length === 0 && lookedAt - busyAt >= leastMs;
      if (isCalm || elapsed >= graceMs) return { views, lookedAt };
      await sleep(Math.min(MAX_POLL_MS, Math.max(pollMs, busyAt + leastMs - performance.now())));
      continue;
    }

    cluster.assertRunning();
    // No server is coming back by itself, so there is nothing to be patient for.
    if (elapsed > 2 * graceMs && !cluster.app.server?.restart) cluster.assertServersUp();
    const isChanging = lookedAt - changedAt < graceMs && changedAt > start;
    if (lookedAt - excusedAt >= graceMs * (isChanging ? GRACES_FOR_CHANGE : 1)) {
      cluster.assertServersUp();
      return { views, lookedAt, breach: explained(breach, isChanging, excused, elapsed) };
    }
    if (lookedAt >= remindAt) {
      // The app's button may have appeared only after the last call, or after a failed request.
      await cluster.reconnect(excused.filter(({ link: { recovery } }) => isCutOff(recovery) || recovery.awaitsWrite));
      remindAt = performance.now() + Math.max(MAX_REMINDER_MS, elapsed);
    }
    await sleep(pollMs);
  }
}

function isBusy({ link: { recovery } }: Client, view: View | undefined, hasSettled: boolean): boolean {
  return recovery.awaitsConnection || (hasSettled ? view?.isSettled === false : recovery.awaitsWrite);
}

function isOverdue({ link }: Client): boolean {
  return link.recovery.mayYetReturn;
}

function isCutOff({ awaitsConnection, mayYetReturn }: Recovery): boolean {
  return awaitsConnection || mayYetReturn;
}

function explained(breach: Breach, isChanging: boolean, busy: readonly Client[], elapsedMs: number): Breach {
  const message = isChanging
    ? `${breach.message.replace(' diverged ', ' differs ')}, and the states are still changing`
    : breach.message;
  const reasons = busy.map(({ name, link: { recovery } }) => {
    const reason = isCutOff(recovery)
      ? 'had not connected again'
      : recovery.awaitsWrite
        ? 'had not sent a failed write again'
        : 'was not `settled`';
    return `After ${seconds(elapsedMs)}, ${name} ${reason}.`;
  });
  return { ...breach, message, detail: [breach.detail, reasons.join('\n')].filter(Boolean).join('\n\n') };
}
