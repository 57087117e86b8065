// How long a run waits for the page.

export interface Patience {
  /** An acceptable state has to last this long. */
  quietMs: number;
  /** The state in which the run should end. A page that is seen to arrive at it need not be quiet for as long. */
  finalKey?: string;
  /** Any other has to last this long. */
  graceMs: number;
  /** And for up to this long, it is not final while the page has a timeout pending. */
  timersMs: number;
  /** The limit of one `read`. */
  readMs: number;
  /** The limit of one more `read`, before one that failed is final. Default: there is none. */
  slowReadMs?: number;
  /** How long a page may be too busy to answer. Default: 30 s. */
  busyMs?: number;
  /** Whether a page that does not settle has been watched for long enough. Default: after 30 s. */
  givesUp?: () => boolean;
}

export const DEFAULT_GRACE_MS = 1000;
export const TIMERS_MS = 10_000;
/** Until it is known how long a `read` takes. */
export const READ_LIMIT_MS = 10_000;

/** `pauseMs` is the longest that the page stands still before it changes once more. */
export function quietFor({ pauseMs }: { pauseMs: number }): number {
  return 1.5 * pauseMs + 4;
}

export function readLimitsFor(usual: { readMs: number }, graceMs: number): Pick<Patience, 'readMs' | 'slowReadMs'> {
  const readMs = Math.max(graceMs, 500) + 3 * usual.readMs;
  return { readMs, slowReadMs: 4 * readMs };
}
