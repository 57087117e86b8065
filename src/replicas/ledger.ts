import type { Client } from './client.js';
import type { Load } from './tab.js';
import type { View } from './view.js';

/** One action that was started, and what has been seen of it. */
export interface Edit {
  client: Client;
  action: string;
  args: unknown;
  token: string;
  copies: number;
  removes: boolean;
  /** How many checkpoints had passed before it. */
  segment: number;
  /** On the clock of `performance.now()`. */
  startedAt: number;
  /** The page that it was made on. */
  load: Load;
  /** The action returned, and did not throw. */
  isComplete: boolean;
  /** Why it did not, if it threw. */
  error?: Error;
  /** The page on which its author first showed it. */
  shownOn?: Load;
  /** It was shown by its token, and not just by some change of state. */
  hasToken: boolean;
  /** Its author's state changed with it, for whatever reason. */
  hasChangedState?: boolean;
  wasSeenByOther?: boolean;
  wasSettled?: boolean;
  /** The page that showed its token was last seen without it. */
  isTakenBack?: boolean;
  /** As things stood when its segment ended. */
  closed?: { hadFault: boolean; hadFailedWrite: boolean; mayBeRetried: boolean };
}

/** The edits of one run, and the rules on which of them the app must keep. docs/no-false-alarms.md gives the reasons. */
export class Ledger {
  readonly edits: Edit[] = [];
  segment = 0;

  constructor(private readonly isDurable: boolean) {}

  observe(view: View): void {
    if (!view.client) return;
    for (const edit of this.edits) {
      if (edit.client !== view.client) {
        edit.wasSeenByOther ||= view.countOf(edit.token) > 0;
        continue;
      }
      // `settled` was asked before this read, so it vouches only for what had been shown by then.
      if (view.isSettled && edit.shownOn && edit.shownOn === view.load && !view.load.isOver) edit.wasSettled = true;
      if (edit.hasToken && edit.shownOn === view.load) edit.isTakenBack = view.countOf(edit.token) === 0;
      if (edit.hasToken || view.countOf(edit.token) === 0) continue;
      edit.hasToken = true;
      edit.shownOn = view.load;
    }
  }

  isOwed({ shownOn, wasSeenByOther, wasSettled }: Edit): boolean {
    return shownOn !== undefined && (this.isDurable || !!wasSeenByOther || !!wasSettled || !shownOn.isOver);
  }

  /** Why the app may have lost this edit by right, if so. */
  lossWaiver(edit: Edit): string | undefined {
    // One that was in doubt at its checkpoint may take effect at any time after.
    const mayFollow = (other: Edit): boolean =>
      other.segment >= edit.segment || !other.isComplete || !!other.closed?.mayBeRetried;
    if (this.edits.some((other) => other.removes && other !== edit && mayFollow(other)))
      return 'tokens gone after a removing action';
    return this.mayBeWithdrawn(edit) ? 'tokens withdrawn after a failed write' : undefined;
  }

  /** Two concurrent removing actions may double a token: stock Yjs does so on undo and on move. */
  mayBeDoubled(edit: Edit): boolean {
    const removals = this.edits.filter(({ removes, segment }) => removes && segment >= edit.segment);
    return removals.some((one) => removals.some((other) => one.segment === other.segment && one.load !== other.load));
  }

  /** The model may leave such an edit out. */
  isInDoubt(edit: Edit): boolean {
    if (edit.isComplete && !(edit.closed?.hadFault ?? edit.client.isDisturbed)) return false;
    return !edit.isComplete || !this.isOwed(edit) || this.mayBeWithdrawn(edit);
  }

  /** The checks have passed, so what follows is not concurrent with what came before. */
  closeSegment(views: readonly View[]): void {
    for (const edit of this.edits) {
      // A token that has come through a checkpoint can no longer be withdrawn.
      const isKept = edit.hasToken && views.every((view) => view.countOf(edit.token) > 0);
      const { isDisturbed, link } = edit.client;
      const hadFailedWrite = !isKept && hasFailedWriteSince(edit);
      edit.closed ??= {
        hadFault: isDisturbed,
        hadFailedWrite,
        mayBeRetried: hadFailedWrite && link.recovery.awaitsWrite,
      };
    }
    this.segment++;
  }

  mayBeWithdrawn(edit: Edit): boolean {
    if (edit.hasToken && !edit.isTakenBack) return false;
    return !this.isDurable && (edit.closed?.hadFailedWrite ?? hasFailedWriteSince(edit));
  }
}

function hasFailedWriteSince({ client, startedAt }: Edit): boolean {
  return client.link.recovery.lastFailedWriteAt >= startedAt;
}
