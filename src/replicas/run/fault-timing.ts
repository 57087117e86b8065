import { untilQuiet } from '../../wire/quiet.js';
import { type Fault, hasTrait } from '../faults/index.js';
import type { Client } from './client.js';
import { DRAINED_MS, DRAIN_LIMIT_MS, SEND_MS } from './limits.js';
import type { LiveRun } from './live-run.js';

/** Waits for the moment at which a fault does what its plan means. */
export async function untilFaultIsDue(run: LiveRun, fault: Fault): Promise<void> {
  if (fault.kind === 'hold') await untilLastEditIsSent(run);
  if (hasTrait(fault.kind, 'endsConnections')) await untilHoldsCatch(run, fault);
  if (hasTrait(fault.kind, 'startsDrained') && !run.spec.faults.cut)
    await untilDrained(run, run.client(fault.client!)!);
}

/** On a busy machine, a link looks quiet while an edit is still in the browser. A hold after it must not catch it. */
async function untilLastEditIsSent(run: LiveRun): Promise<void> {
  const edit = run.facts.edits.at(-1);
  if (!edit) return;
  const { link, traffic } = run.client(edit.client)!;
  const mayBeInBrowser = (): boolean => !link.isBlocked && (traffic.lastSent?.index ?? -1) < edit.began.index;
  if (!mayBeInBrowser()) return;
  const deadline = edit.began.t + run.learned.actionMs + SEND_MS;
  while (mayBeInBrowser() && run.history.now < deadline) await run.clock.sleep(2);
  await run.quiet();
}

/** An app or a server that throttles has yet to send the edit that a hold was set to catch, and this fault to lose. */
async function untilHoldsCatch(run: LiveRun, ending: Fault): Promise<void> {
  const { facts, history } = run;
  for (const { fault, id } of run.faults.all) {
    if (fault.kind !== 'hold' || (ending.client ?? fault.client) !== fault.client) continue;
    const { traffic, lane } = run.client(fault.client!)!;
    const edit = facts.edits.findLast((each) => (each.lane === lane) === (fault.direction === 'up'));
    if (!edit || edit.id < id) continue;
    const deadline = edit.began.t + SEND_MS + 2 * run.learned.syncMs;
    while ((traffic.lastHeld[fault.direction]?.index ?? -1) < edit.began.index && history.now < deadline)
      await run.clock.sleep(5);
  }
}

/** Losing what is in flight is the job of `cut`. A user who turns that off gets the others with nothing in flight. */
async function untilDrained({ clock }: LiveRun, client: Client): Promise<void> {
  const { link, device } = client;
  const deadline = clock.now() + DRAIN_LIMIT_MS;
  for (let before: number | undefined; before !== link.lastActivityAt && clock.now() < deadline;) {
    before = link.lastActivityAt;
    // A busy page leaves its link quiet, with messages still to handle. It answers only once it has handled them.
    if (client.isResponsive) await device.pendingWork(0);
    await untilQuiet(clock, [device.wiring], DRAINED_MS, deadline - clock.now());
  }
}
