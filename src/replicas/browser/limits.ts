/** How long the browser, and the callbacks that a World calls itself, may take. */
export const LIMITS_MS = {
  /** `setup`, `prepare` and `create`. */
  setUp: 30_000,
  teardown: 10_000,
  /** `server.restart`, or `server.command` until its `url` answers. */
  serverStart: 60_000,
  serverAnswer: 10_000,
  /** From SIGTERM to SIGKILL. */
  serverStop: 5000,
  /** A page in an endless loop answers no command. The plan goes on, and `recovers` reports it. */
  command: 5000,
  unload: 15_000,
  closeContext: 5000,
};

export const UNLOAD_TRIES = 3;
export const UNLOAD_PAUSE_MS = 100;

/** A timer that is due sooner is not worth firing early. */
export const MIN_SKIPPED_MS = 50;
