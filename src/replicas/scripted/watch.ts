import { leftItsAuthor } from '../history/edit.js';
import type { Client } from '../run/client.js';
import { WATCH_MS } from '../run/limits.js';
import type { LiveRun } from '../run/live-run.js';
import { readMeanwhile } from '../run/read.js';

/**
 * While a test waits between two moves, reads the authors whose edits a fault has kept back. How such an edit goes
 * tells whether the app took it back, or lost it. It ends when the result is called.
 */
export function watchAuthors(run: LiveRun): () => Promise<void> {
  const { facts, clock } = run;
  const isAtStake = ({ lane, isDisturbed, isResponsive }: Client): boolean =>
    isDisturbed &&
    isResponsive &&
    facts.edits.some(
      (edit) =>
        edit.lane === lane && edit.segment === facts.checkpoints.length && !edit.shownByOther && !leftItsAuthor(edit),
    );
  let reading: Promise<unknown> = Promise.resolve();
  let cancel: (() => void) | undefined;
  let isOver = false;
  function next(): void {
    if (isOver || !run.clients.some(isAtStake)) return;
    cancel = clock.after(WATCH_MS, () => {
      reading = Promise.allSettled(run.clients.filter(isAtStake).map((client) => readMeanwhile(run, client))).then(
        next,
      );
    });
  }
  next();
  return async () => {
    isOver = true;
    cancel?.();
    await reading;
  };
}
