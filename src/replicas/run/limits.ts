// Every time that a run waits for, in milliseconds, and what it may keep.

/** In characters of JSON. A run keeps all its states, so a search cuts a plan short once they add up to `inRun`. */
export const STATE_LENGTH = { one: 4_000_000, inRun: 48_000_000 };

/** The most that one of the user's callbacks may take. */
export const CALLBACK_MS = {
  firstOpen: 30_000,
  open: 10_000,
  usual: 10_000,
  /** `reconnect` and `refresh`, whose button may rightly be gone. */
  reminder: 2000,
  /** An action in a plan, unless it has been seen to take longer. */
  action: 2500,
  /** A read of a client under faults, which may fail. */
  readUnderFault: 500,
  /** Playwright's own timeout says what it was waiting for, so it should come before ours. */
  lead: 500,
};
/** A later `open` may take this many times as long as the first. */
export const OPEN_SLACK = 3;

/** Links count as quiet once nothing has crossed them for this long. */
export const QUIET_MS = 3;
export const QUIET_LIMIT_MS = 500;
/** An `open` that has got nowhere in this time is waiting on what a fault holds. */
export const STUCK_OPEN_MS = 150;
/** How long a plan waits for an action on a client under faults. The action itself has until its limit. */
export const ACTION_UNDER_FAULT_MS = 400;
/** How long an action's effect may take to show, on top of the time to sync. */
export const EFFECT_MS = 200;
/** How long an edit may take to leave the browser, on top of the action. */
export const SEND_MS = 250;
/** A client that changes transports may keep its acknowledgements waiting for 100 ms. */
export const DRAINED_MS = 150;
export const DRAIN_LIMIT_MS = 1500;

/** How long a step waits for a lost stream. One that takes longer comes back while the plan goes on. */
export const STREAM_RETURN_MS = { inPlan: 1200, inScript: 3000, inSimulation: 10_000, perRead: 100 };
/** The longest back-off that is skipped, and the most that a pass waits for one that is not. */
export const BACK_OFF_MS = 10_000;
/** A skipped back-off should lead to a handshake within this time. */
export const CONNECT_AFTER_SKIP_MS = 200;

/** While a fault's seconds are skipped: how long a page gets to set its next timer, and its workers to run theirs. */
export const NEXT_TIMER_MS = 25;
export const WORKER_WAIT_MS = 2000;

/** The most that a failure waits for a client to connect again, to repeat a request or to poll. */
export const PATIENCE_MS = 60_000;
/** The most that it waits for an answer from the server, or for `settled`. */
export const ANSWER_PATIENCE_MS = 30_000;
/** The longest poll that the run without faults can learn. */
export const LONGEST_POLL_MS = 300_000;
/** If an edit takes this long to sync, the run without faults tries whether a page's timer is why. */
export const SLOW_SYNC_MS = 400;
/** Polls have jitter, and their answers take time. */
export const TIMER_SLACK = 1.2;
/** How long a client is waited for before its timers are fired early: `known` for a poll that has been learned. */
export const FIRE_AFTER_MS = { known: 20, retry: 40, stream: 300, other: 1000 };
/** How long a client is waited for before it is asked whether it has anything left to wake it. */
export const ASK_IDLE_AFTER_MS = { first: 10, again: 200 };
/** Rounds of firing timers: while a failure or a pass waits for a client, and as a last try before a failure. */
export const ROUNDS = { waiting: 8, beforePass: 2, lastTry: 3 };
/** States that keep changing may be working off a backlog. They get this many periods of grace to finish. */
export const GRACES_FOR_CHANGE = 4;
/** The run without faults knows nothing yet of a server that sends in batches, and gives it this many. */
export const GRACES_TO_LEARN = 4;
/** The pause between two reads grows from the first of these to the second, and to the third in a long wait. */
export const READ_PAUSE_MS = { first: 2, usual: 50, longest: 1000 };
export const REMINDER_MS = 1000;

/** So many messages, this close together and with no state changing, are a loop. */
export const MESSAGE_LOOP = { messages: 200, perMs: 0.3 };

/** A run that has to wait this long leaves the machine to the next. */
export const IDLE_MS = 250;

/** Of the replays of a plan that takes longer than this, only the first leaves the timers alone and sits out every wait. */
export const LONG_REPLAY_MS = 15_000;

/** A candidate of the shrinker gets these, on top of what the failing run needed. */
export const SHRINK_GRACE_MS = 120;
export const SHRINK_PATIENCE_MS = 600;

/** With nothing done, two reads this far apart must be equal, at the latest after the limit or the grace. */
export const STEADY_MS = 60;
export const STEADY_LIMIT_MS = 1500;
/** How often a scripted test's authors are read between its moves, while a fault keeps their edits back. */
export const WATCH_MS = 100;
/** A scripted test has no run without faults to learn this from. */
export const ASSUMED_SYNC_MS = 100;
