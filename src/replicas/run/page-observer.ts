import type { PageError } from '../../browser/page-errors.js';
import type { History } from '../history/history.js';
import type { PageObserver } from './world.js';

/** Writes the errors and words of a client's pages, or of a simulated server, into the history. */
export function pageObserver(history: History, lane: string, loaded: () => void = () => {}): PageObserver {
  const errorIds = new WeakMap<PageError, number>();
  return {
    loaded,
    threw(error) {
      const { text, signature, frames, isRejection } = error;
      errorIds.set(error, history.nextId());
      history.add({ type: 'error', id: errorIds.get(error)!, lane, text, signature, frames, isRejection });
      history.add({ type: 'log', lane, level: 'error', text: `Uncaught ${text}` });
    },
    handled: (error) => errorIds.has(error) && history.add({ type: 'errorHandled', id: errorIds.get(error)! }),
    said: (source, text) =>
      history.add({ type: 'log', lane, level: source === 'console' ? 'error' : 'info', text, source }),
  };
}
