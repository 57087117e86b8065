import type { CDPSession } from '@playwright/test';
import { withoutQueries } from '../format/redact-url.js';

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

/** Reports the uncaught errors of a session's page. Playwright's `pageerror` does not tell rejections from exceptions. */
export async function watchPageErrors(session: CDPSession, onError: (error: PageError) => void): Promise<void> {
  const errors = new Map<number, PageError>();
  session.on('Runtime.exceptionThrown', ({ exceptionDetails: { exceptionId, exception, text: heading } }) => {
    const description = exception?.description ?? (exception ? String(exception.value) : heading);
    const [text = '', ...frames] = withoutQueries(description).split(/\n\s+(?=at )/);
    const error = {
      text,
      // Ids, counts and ports change from run to run.
      signature: text.replace(/[\w-]*\d[\w-]*/g, '#'),
      frames: frames.slice(0, MAX_FRAMES).join('\n'),
      isRejection: heading.includes('(in promise)'),
      isRevoked: false,
    };
    errors.set(exceptionId, error);
    onError(error);
  });
  session.on('Runtime.exceptionRevoked', ({ exceptionId }) => {
    const error = errors.get(exceptionId);
    if (error) error.isRevoked = true;
  });
  await session.send('Runtime.enable');
}
