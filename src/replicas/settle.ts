import { setTimeout as sleep } from 'node:timers/promises';
import { within } from '../browser/callback.js';
import { listed, seconds } from '../format/words.js';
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
const RETURN_WAIT_PER_POLL_MS = 100;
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
  let busyAt = start;
  let excusedAt = start;
  let changedAt = start;
  let remindAt = start + Math.min(MAX_REMINDER_MS, graceMs / 2);
  let before: string | undefined;
  for (let pollMs = 2; ; pollMs = Math.min(MAX_POLL_MS, pollMs * 1.5)) {
    await cluster.caughtUp(cluster.present, RETURN_WAIT_PER_POLL_MS);
    const lookedAt = performance.now();
    // What ends during the read may not show in it yet.
    const earlier = laggardsOf(cluster, []);
    const looks = await lookAtAll(cluster);
    const views = looks.filter(isView);
    const breach = await judge(looks);
    const { busy, excused } = laggardsOf(cluster, views);
    const isBusy = earlier.busy.length + busy.length > 0;

    const elapsed = lookedAt - start;
    const states = JSON.stringify(views.map(({ text }) => text));
    if (before !== undefined && states !== before) changedAt = lookedAt;
    before = states;
    if (isBusy) busyAt = lookedAt;
    if (earlier.excused.length + excused.length > 0) excusedAt = Math.min(lookedAt, start + patienceMs);

    if (!breach) {
      const isCalm = !isBusy && lookedAt - busyAt >= leastMs;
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
      await cluster.reconnect(excused.filter(({ link: { recovery } }) => recovery.isCutOff || recovery.awaitsWrite));
      remindAt = performance.now() + Math.max(MAX_REMINDER_MS, elapsed);
    }
    await sleep(pollMs);
  }
}

/** A pass waits for the `busy` clients. A breach waits for the `excused`: those, and any that may yet catch up. */
function laggardsOf(
  { present, app, longPolls }: Cluster,
  views: readonly View[],
): Record<'busy' | 'excused', Client[]> {
  const busy = present.filter((client) => {
    const { awaitsConnection, awaitsWrite } = client.link.recovery;
    const isSettled = views.find((view) => view.client === client)?.isSettled;
    return awaitsConnection || (app.settled ? isSettled === false : awaitsWrite);
  });
  const mayCatchUp = ({ link, unanswered }: Client): boolean =>
    link.recovery.isCutOff || unanswered.some((endpoint) => !longPolls.has(endpoint));
  return { busy, excused: present.filter((client) => busy.includes(client) || mayCatchUp(client)) };
}

function explained(breach: Breach, isChanging: boolean, excused: readonly Client[], elapsedMs: number): Breach {
  const message = isChanging
    ? `${breach.message.replace(' diverged ', ' differs ')}, and the states are still changing`
    : breach.message;
  const reasons = excused.map((client) => `After ${seconds(elapsedMs)}, ${client.name} ${excuseOf(client)}.`);
  return { ...breach, message, detail: [breach.detail, reasons.join('\n')].filter(Boolean).join('\n\n') };
}

function excuseOf({ link: { recovery }, unanswered }: Client): string {
  if (recovery.isCutOff) return 'had not connected again';
  if (recovery.awaitsWrite) return 'had not sent a failed write again';
  return unanswered.length > 0 ? `had no answer to ${listed(new Set(unanswered))}` : 'was not `settled`';
}
