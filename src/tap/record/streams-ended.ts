import type { Feed } from '../feed.js';
import type { Signal } from '../signal.js';

interface Watched {
  feeds(): Feed[];
  /** Notified whenever a feed starts, grows or ends. */
  changed: Signal;
  isStopped(): boolean;
}

// One answer may lead to the next request, as when a POST gives the id of a stream.
const NEXT_REQUEST_MS = 300;
// A WebSocket does not end with its answer, so it counts as done when it falls silent.
const SOCKET_SILENCE_MS = 500;

/** Waits until there is an answer, no response is open, and nothing more has come for a while. */
export async function streamsEnded(watched: Watched, timeoutMs: number): Promise<void> {
  const { changed } = watched;
  const deadline = performance.now() + timeoutMs;
  const left = (): number => Math.max(0, deadline - performance.now());
  const hasOpen = (kind: string): boolean =>
    watched.feeds().some(({ hasEnded, stream }) => !hasEnded && stream.kind === kind);
  const progress = (): number => watched.feeds().reduce((sum, { stream }) => sum + 1 + stream.chunks.length, 0);

  while (left() > 0) {
    await changed.until(() => watched.isStopped() || (!hasOpen('http') && watched.feeds().some(isAnswered)), left());
    const before = progress();
    const quietMs = Math.min(left(), hasOpen('websocket') ? SOCKET_SILENCE_MS : NEXT_REQUEST_MS);
    const isQuiet = !(await changed.until(() => watched.isStopped() || progress() !== before, quietMs));
    if (isQuiet || watched.isStopped()) return;
  }
}

function isAnswered({ stream }: Feed): boolean {
  if (stream.end.how === 'reset') return true;
  if (stream.kind === 'http' || stream.end.how !== 'open') return stream.status > 0;
  return stream.chunks.some((chunk) => !chunk.from);
}
