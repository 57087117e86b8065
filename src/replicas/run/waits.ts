// What each client may still be waiting for. It is a pure function of the history.
import { listed, seconds } from '../../base/words.js';
import { leftItsAuthor } from '../history/edit.js';
import { type Instant, SERVER_LANE } from '../history/events.js';
import type { Facts, Lane } from '../history/facts.js';
import { learnedOf } from '../history/learned.js';
import type { Exchange, Unrepeated } from '../history/traffic.js';
import { ANSWER_PATIENCE_MS, PATIENCE_MS, TIMER_SLACK } from './limits.js';

export interface Wait {
  lane: string;
  /** A page's own timer ends the first three. */
  for: 'stream' | 'retry' | 'poll' | 'answer' | 'settled';
  /** As in "client 1 had not connected again". */
  words: string;
  /** The most that a failure waits for it. */
  limitMs: number;
  /** A pass waits for it too, since a retry may be what doubles an edit. */
  holdsPass: boolean;
}

export interface Asking {
  /** When the waiting began. */
  since: Instant;
  hasSettled: boolean;
  hasRefresh: boolean;
}

// The first may have been on its way before the edit had arrived.
const POLLS_TO_CATCH_UP = 2;

export function waitsOf(facts: Facts, asking: Asking): Wait[] {
  const clients = [...facts.lanes.values()].filter(({ id }) => id !== SERVER_LANE);
  return clients.flatMap((lane) => [...waitsOfLane(facts, lane, asking)].map((wait) => ({ ...wait, lane: lane.id })));
}

export function patienceOf({ premises }: Facts): number {
  return Math.max(PATIENCE_MS, 2 * (premises.learned.pollMs ?? 0));
}

function* waitsOfLane(
  facts: Facts,
  lane: Lane,
  { since, hasSettled, hasRefresh }: Asking,
): Iterable<Omit<Wait, 'lane'>> {
  const { traffic } = lane;
  const { streams, pollMs } = facts.premises.learned;
  const limitMs = patienceOf(facts);
  // Once the checks have passed without something, no later pass waits for it.
  const isNew = (moment?: Instant): boolean => !!moment && moment.index >= facts.startOf(facts.checkpoints.length);

  if (traffic.lacksStream(streams))
    yield { for: 'stream', words: 'had not connected again', limitMs, holdsPass: isNew(traffic.streamsDueSince) };

  for (const failed of traffic.unrepeated) {
    const { exchange, isFollowed } = failed;
    const isQuery = failed.tokens.length === 0 && traffic.isQuery(exchange);
    const matters = isNew(exchange.failed) ? mayCarryEdit(facts, exchange) : mayHoldUpEdit(facts, exchange);
    if (!isQuery && !matters) continue;
    const mayDouble = exchange.kind === 'read' || (!hasSettled && !isTakenBack(facts, failed));
    const words = `had not sent ${exchange.endpoint} again, which had failed`;
    yield { for: 'retry', words, limitMs, holdsPass: isNew(exchange.failed) && !isFollowed && mayDouble };
  }

  const unanswered = [...traffic.open].filter(
    (each) =>
      each.status === undefined &&
      !facts.longPolls.has(each.endpoint) &&
      (each.kind === 'socket' || traffic.isQuery(each) || mayCarryEdit(facts, each)),
  );
  if (unanswered.length > 0) {
    const words = `had no answer to ${listed(new Set(unanswered.map(({ endpoint }) => endpoint)))}`;
    const holdsPass = unanswered.some((each) => mayCarryEdit(facts, each));
    yield { for: 'answer', words, limitMs: ANSWER_PATIENCE_MS, holdsPass };
  }

  if (lane.reads.at(-1)?.settled === false)
    yield { for: 'settled', words: 'was not `settled`', limitMs: ANSWER_PATIENCE_MS, holdsPass: true };

  if (pollMs) {
    const holdsPass = facts.edits.some(
      (edit) => isNew(edit.began) && edit.completed && !edit.isFinal && !edit.shownByOther,
    );
    yield { for: 'poll', words: `had had time for its timer of ${seconds(pollMs)}`, limitMs: 2 * pollMs, holdsPass };
  } else if (
    !hasRefresh &&
    traffic.streams.length === 0 &&
    ![...traffic.open].some(({ endpoint }) => facts.longPolls.has(endpoint))
  ) {
    const first = traffic.exchanges.findLastIndex(({ began }) => began.index <= since.index) + 1;
    const polls = traffic.exchanges.slice(first).filter(({ ended, failed }) => ended && !failed);
    const words = 'had no stream open, and had not asked for news';
    if (polls.length < POLLS_TO_CATCH_UP)
      yield { for: 'poll', words, limitMs: limitMs * TIMER_SLACK, holdsPass: false };
  }
}

/** Whether a write may be one of the edits since the last checkpoint, and not just a report of a click. */
function mayCarryEdit(facts: Facts, { kind, lane, began, tokens, endpoint, isOwn }: Exchange): boolean {
  if (kind !== 'write') return false;
  return facts.edits.some((edit) => {
    const { sendsToken, staysOnSite, writes } = learnedOf(facts.premises.learned, edit.action);
    if (edit.lane !== lane || edit.began.index > began.index || (staysOnSite && !isOwn)) return false;
    if (tokens.includes(edit.givenToken)) return true;
    return edit.segment === facts.checkpoints.length && !sendsToken && (writes ? writes.includes(endpoint) : isOwn);
  });
}

/** An outbox sends in order. A write that changes nothing any more may still keep a later edit from leaving. */
function mayHoldUpEdit(facts: Facts, { kind, lane, began, endpoint }: Exchange): boolean {
  const { learned } = facts.premises;
  if (kind !== 'write' || !Object.values(learned.actions).some(({ writes }) => writes?.includes(endpoint)))
    return false;
  return facts.edits.some(
    (edit) => edit.lane === lane && edit.began.index > began.index && !edit.shownByOther && facts.isUnsent(edit),
  );
}

function isTakenBack({ edits }: Facts, { tokens }: Unrepeated): boolean {
  return tokens.length > 0 && edits.every((edit) => !tokens.includes(edit.givenToken) || leftItsAuthor(edit));
}
