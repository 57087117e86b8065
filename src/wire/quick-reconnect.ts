import type { Outlet } from './hop.js';

// EventSource waits 3 s before it reconnects, unless its stream says otherwise.
const QUICK_RETRY = 'retry: 100\n';
const SERVERS_RETRY = /[\r\n](?:\xef\xbb\xbf)?retry: ?\d+[\r\n]/;
const TAIL_CHARS = 32;

/**
 * For the stream of an EventSource. If it ends while `isWanted()`, the browser is told to reconnect soon, unless the
 * server has set a time itself. Such a stream is ended in good order, as a reset could discard that line. To an
 * EventSource, both are the same.
 */
export function withQuickReconnect(outlet: Outlet, isWanted: () => boolean): Outlet {
  let tail = '\n';
  let hasRetry = false;
  const close = (how: 'end' | 'fail'): void => {
    if (hasRetry || !isWanted()) return outlet[how]();
    // A blank line would dispatch half an event.
    outlet.write(Buffer.from(/[\r\n]$/.test(tail) ? QUICK_RETRY : `\n${QUICK_RETRY}`));
    outlet.end();
  };
  return {
    ...outlet,
    write(bytes) {
      const text = tail + bytes.toString('latin1');
      hasRetry ||= SERVERS_RETRY.test(text);
      tail = text.slice(-TAIL_CHARS);
      outlet.write(bytes);
    },
    end: () => close('end'),
    fail: () => close('fail'),
  };
}
