// Which edits the app must keep. docs/no-false-alarms.md gives the reasons.
import { type Edit, type Read, leftItsAuthor } from './edit.js';
import { RENDER_DELAY_MS } from './effects.js';
import { type Instant, nameOf } from './events.js';
import type { Facts } from './facts.js';
import { habitsOf } from './habits.js';
import type { Undelivered } from './learned.js';
import { race } from './order.js';
import type { Exchange } from './traffic.js';

/** Why the app must keep an edit that its author showed in `shown`, in words that follow "client 0 showed it". */
export function whyOwed(
  facts: Facts,
  edit: Edit,
  { shown = edit.shown, isShownByOther = !!edit.shownByOther, by = Infinity } = {},
): string | undefined {
  if (!shown) return undefined;
  if (isShownByOther) return 'and another client showed it';
  // What the first half of an action shows is a draft.
  if (edit.isInHalves && !edit.completed) return undefined;
  if (edit.settled && edit.settled.index > shown.index) return 'and then said that it was saved';
  if ((facts.endedPages.get(shown.page) ?? Infinity) >= by) return 'and stayed open';
  return facts.premises.durable && !facts.awaitsLoad(edit, by) ? 'in a durable app' : undefined;
}

/** Between these two reads of its author's, an edit went from the page. */
export interface Undoing {
  previous: Read;
  read: Read;
}

/** `excuse` is set if the app took the edit back by right. Otherwise `whyNot` says what speaks against that. */
export interface TakingBack {
  excuse?: 'refused' | 'failedWrite' | 'byItself';
  whyNot?: string;
  /** Only a run in which nothing reaches its author can tell whether it goes by itself. */
  isUnsure?: boolean;
}

/** For a token: whether its author took it back. */
export function tokenTakenBack(facts: Facts, edit: Edit): TakingBack {
  const left = leftItsAuthor(edit);
  return takenBack(
    facts,
    edit,
    left?.previous ? [{ previous: left.previous, read: left.read }] : [],
    !!edit.shownByOther,
  );
}

/** `undoings` are the moments at which the edit may have gone from its author's page. */
export function takenBack(
  facts: Facts,
  edit: Edit,
  undoings: readonly Undoing[],
  hasReachedOther: boolean,
): TakingBack {
  const author = nameOf(edit.lane);
  if (edit.settledWhileShown && edit.settledWhileShown.index > (edit.shown?.index ?? 0))
    return { whyNot: `${author} said that all was saved while it showed the edit.` };

  if (edit.refusable && mayBeRefused(facts, edit) && (!hasReachedOther || mayBeRefusedLate(facts, edit)))
    return { excuse: 'refused' };
  if (facts.premises.durable) return { whyNot: 'A `durable` app may not take an edit back.' };
  if (undoings.length === 0) return { whyNot: `${author} did not take it back: its page showed it to the last.` };
  if (edit.atCheckpoint?.isKept && !edit.atCheckpoint.isAlone)
    return { whyNot: 'All clients had shown it at a checkpoint.' };
  if (failedWriteOf(facts, edit)) return { excuse: 'failedWrite' };
  if (hasReachedOther) return { whyNot: 'It had reached the server, so it was not taken back for want of that.' };
  if (!facts.isDisturbed(edit.lane, edit.segment))
    return { whyNot: `No write of it failed, and ${author} had no fault that could keep it from being sent.` };

  const { traffic } = facts.lane(edit.lane);
  const since = ({ previous }: Undoing): Instant => ({ index: edit.began.index, t: previous.t - RENDER_DELAY_MS });
  const isByItself = undoings.some((undoing) => !traffic.hasArrivalBetween(since(undoing), undoing.read));
  if (isByItself || habitsOf(facts, edit.action).takesBack?.includes(howUndelivered(facts, edit)))
    return { excuse: 'byItself' };
  return {
    whyNot: `No write of it failed, and ${author} did not take it back by itself: it went once the server's data arrived.`,
    isUnsure: true,
  };
}

/** The server cannot refuse what a fault has kept from it. */
export function mayBeRefused(facts: Facts, edit: Edit): boolean {
  if (!facts.isDisturbed(edit.lane, edit.segment)) return true;
  const { lastDelivered, lastDelivery, sent } = facts.lane(edit.lane).traffic;
  const isReadable = sent.has(edit.givenToken) || habitsOf(facts, edit.action).sendsToken;
  return ((isReadable ? lastDelivered.get(edit.givenToken) : lastDelivery)?.index ?? -1) > edit.began.index;
}

/** A server may pass an edit on before it looks at it. But one that all had at a checkpoint was accepted. */
function mayBeRefusedLate(facts: Facts, edit: Edit): boolean {
  if (edit.atCheckpoint?.isKept) return false;
  const isLast = facts.edits.at(-1) === edit && !facts.edits.some((other) => race(facts, edit, other));
  const isCalm = facts.faults.every(({ healed }) => healed && healed.index < facts.startOf(edit.segment));
  return (isLast && isCalm) || !!habitsOf(facts, edit.action).isRefused;
}

export function howUndelivered(facts: Facts, edit: Edit): Undelivered {
  const { exchanges } = facts.lane(edit.lane).traffic;
  const { index } = edit.began;
  // A later edit's write may only name the token, as the word that it comes after.
  const next = facts.edits.find(({ lane, began }) => lane === edit.lane && began.index > index);
  const carriers = exchanges.filter(
    ({ kind, isOwn, tokens }) => kind === 'write' && isOwn && tokens.includes(edit.givenToken),
  );
  const hasOnlyFailed = carriers.every(({ failed, began }) => failed || began.index > (next?.began.index ?? Infinity));
  if (carriers[0]?.failed && hasOnlyFailed && habitsOf(facts, edit.action).sendsToken === 'http') return 'failed';
  const wasConnected = exchanges.some(
    ({ isStream, answered, ended }) => isStream && answered!.index < index && (ended?.index ?? Infinity) > index,
  );
  return wasConnected ? 'unanswered' : 'unsent';
}

/** A write that carried the edit and failed, where none got through. The page never learns how a beacon fared. */
export function failedWriteOf(facts: Facts, edit: Edit): Exchange | undefined {
  const { traffic } = facts.lane(edit.lane);
  const habits = habitsOf(facts, edit.action);
  const writes = traffic.exchanges.filter(
    ({ kind, began, isOwn }) => kind === 'write' && began.index > edit.began.index && (isOwn || !habits.staysOnSite),
  );
  const carriers = habits.showsToken ? writes.filter(({ tokens }) => tokens.includes(edit.givenToken)) : [];
  if (carriers.length > 0) {
    // An endpoint may only have been told of the edit, as one for analytics is. Its failure counts for nothing if the
    // edit went another way, and its success for nothing if the edit got nowhere.
    if (habits.sendsToken === 'socket' || traffic.acceptedOnSocket.has(edit.givenToken)) return undefined;
    const accepted = carriers.filter(({ failed, status }) => !failed && status !== undefined);
    const isSentAgain = ({ endpoint }: Exchange): boolean =>
      accepted.some((other) => other.endpoint === endpoint || edit.shownByOther);
    return carriers.find((write) => write.failed && !isSentAgain(write));
  }
  if (habits.sendsToken) return undefined;
  return writes.find(
    ({ failed, began, endpoint, isOpaque, isOwn }) =>
      failed &&
      began.index < facts.startOf(edit.segment + 1) &&
      (habits.writes ? habits.writes.includes(endpoint) : isOwn) &&
      (isOpaque || !habits.showsToken || habits.writes),
  );
}
