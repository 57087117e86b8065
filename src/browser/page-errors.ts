import type { CDPSession } from '@playwright/test';
import { withoutQueries } from '../secrets/redact.js';
import { type Session, hasDocument, watchSessionsOf } from './sessions.js';
import { WorkerErrors, windowOf } from './worker-errors.js';

export interface PageError {
  /** As in "TypeError: x is not a function". */
  text: string;
  /** The same for the same error in another run. */
  signature: string;
  /** The top of its stack. */
  frames: string;
  /** A promise's unhandled rejection, as opposed to an exception that was thrown. */
  isRejection: boolean;
  /** The rejection was handled after all. */
  isRevoked: boolean;
}

const MAX_FRAMES = 5;

/** The last error that was reported of each shared or service worker. Every tab hears of those, and again on return. */
const lastReported = new Map<string, { timestamp: number; exceptionId: number }>();

/**
 * Reports the uncaught errors of a session's page, frames and workers, each once. Playwright's `pageerror` does not
 * tell rejections from exceptions, and lacks shared and service workers.
 */
export function watchPageErrors(
  cdp: CDPSession,
  onError: (error: PageError) => void,
  onRevoked?: (error: PageError) => void,
): Promise<void> {
  const workerErrors = new WorkerErrors((description) => {
    const error = errorOf(description, false);
    onError(error);
    return (fuller) => (error.frames = errorOf(fuller, false).frames || error.frames);
  });
  return watchSessionsOf(cdp, (session) => {
    const rejections = new Map<number, PageError>();
    session.on('Runtime.exceptionThrown', ({ timestamp, exceptionDetails }) => {
      const { exceptionId, exception, text: heading } = exceptionDetails;
      const description = exception?.description ?? (exception ? String(exception.value) : heading);
      const isRejection = heading.includes('(in promise)');
      if (windowOf(session) && !isRejection) return workerErrors.describe(exceptionDetails, description);
      if (!isNews(session, timestamp, exceptionId)) return;
      const error = errorOf(description, isRejection);
      if (isRejection) rejections.set(exceptionId, error);
      onError(error);
    });
    session.on('Runtime.exceptionRevoked', ({ exceptionId }) => {
      const error = rejections.get(exceptionId);
      if (!error) return;
      error.isRevoked = true;
      onRevoked?.(error);
    });
    return Promise.all([session.send('Runtime.enable'), workerErrors.watch(session)]);
  });
}

function isNews(session: Session, timestamp: number, exceptionId: number): boolean {
  if (hasDocument(session) || session.type === 'worker') return true;
  const last = lastReported.get(session.targetId);
  if (last && (timestamp - last.timestamp || exceptionId - last.exceptionId) <= 0) return false;
  lastReported.set(session.targetId, { timestamp, exceptionId });
  return true;
}

/** `description` is an error's text with its stack. */
export function errorOf(description: string, isRejection: boolean): PageError {
  const [text = '', ...frames] = withoutQueries(description).split(/\n\s+(?=at )/);
  return {
    text,
    // Ids, counts and ports change from run to run.
    signature: text.replace(/[\w-]*\d[\w-]*/g, '#'),
    frames: frames.slice(0, MAX_FRAMES).join('\n'),
    isRejection,
    isRevoked: false,
  };
}
