import { setTimeout as sleep } from 'node:timers/promises';
import { untilQuiet } from '../wire/quiet.js';
import type { Client } from './client.js';
import { ENDS_CONNECTIONS, type FaultStep } from './plan.js';
import type { Session } from './session.js';
import { bestEffort } from './tab.js';

const LEAST_WAIT_FOR_SEND_MS = 250;
// A client that changes transports may keep its acknowledgements waiting for 100 ms.
const DRAINED_MS = 150;
const DRAIN_LIMIT_MS = 1500;

/** Waits for the moment at which a fault does what its plan means. */
export async function untilRipe(session: Session, step: FaultStep): Promise<void> {
  if (step.kind === 'hold') await untilLastEditIsSent(session);
  if (ENDS_CONNECTIONS.includes(step.kind)) await untilHoldsCatch(session, step);
  if (step.kind === 'offline' && !session.spec.faults.cut) await untilDrained(session.cluster.client(step.client)!);
}

/** On a busy machine, a link looks quiet while an edit is still in the browser. A hold after it must not catch it. */
async function untilLastEditIsSent({ cluster, ledger, learned }: Session): Promise<void> {
  const edit = ledger.edits.at(-1);
  const isUnsent = (): boolean => !!edit && !edit.client.link.isBlocked && edit.client.link.sentAt < edit.startedAt;
  if (!isUnsent()) return;
  const deadline = edit!.startedAt + learned.actionMs + LEAST_WAIT_FOR_SEND_MS;
  while (isUnsent() && performance.now() < deadline) await sleep(2);
  await cluster.quiet();
}

/** An app or a server that throttles has yet to send the edit that a hold was set to catch, and this fault to lose. */
async function untilHoldsCatch({ nemesis, ledger, learned }: Session, step: FaultStep): Promise<void> {
  for (const { fault, startedAt } of nemesis.active) {
    if (fault.kind !== 'hold' || ('client' in step && step.client !== fault.client)) continue;
    const [client] = nemesis.clientsOf(fault) as [Client];
    const edit = ledger.edits.findLast((each) => (each.client === client) === (fault.direction === 'up'));
    if (!edit || edit.startedAt < startedAt) continue;
    const deadline = edit.startedAt + LEAST_WAIT_FOR_SEND_MS + 2 * learned.syncMs;
    while (client.link.heldAt[fault.direction] < edit.startedAt && performance.now() < deadline) await sleep(5);
  }
}

/** Losing what is in flight is the job of `cut`. A user who turns that off gets `offline` with nothing in flight. */
async function untilDrained(client: Client): Promise<void> {
  const { link, proxy } = client;
  const deadline = performance.now() + DRAIN_LIMIT_MS;
  for (let before: number | undefined; before !== link.lastActivityAt && performance.now() < deadline;) {
    before = link.lastActivityAt;
    // A busy page leaves its link quiet, with messages still to handle.
    if (client.isResponsive) await bestEffort(client.page.evaluate('new Promise((done) => setTimeout(done))'));
    await untilQuiet([proxy.wiring], DRAINED_MS, deadline - performance.now());
  }
}
