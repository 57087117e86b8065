// A WebSocket or an event stream that comes back after a loss. Both take the same `listener`:
// opened(isAgain), received(data) and lost().
import { Retry } from './retry.js';

const MISSED_BEATS = 2.5;

/** Calls `giveUp` unless it is fed in time. */
function watchdogFor(design, giveUp) {
  let timer;
  const stop = () => clearTimeout(timer);
  function feed() {
    stop();
    if (design.watchdog) timer = setTimeout(() => giveUp(), design.heartbeatMs * MISSED_BEATS);
  }
  feed();
  return { feed, stop };
}

export function keepSocket(design, urlNow, listener) {
  const retry = new Retry(design);
  let current;
  let opens = 0;

  function connect() {
    const socket = new WebSocket(urlNow().replace(/^http/, 'ws'));
    const watchdog = watchdogFor(design, end);
    let heartbeat;

    // A dead connection may take minutes to close, so this does not wait for it.
    function end() {
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close();
      watchdog.stop();
      clearInterval(heartbeat);
      if (current?.socket === socket) {
        current = undefined;
        listener.lost();
        if (design.mistake === 'reconnectsTwice') void retry.pause().then(connect);
        if (design.mistake === 'neverReconnects') return;
      } else if (design.mistake === 'triesToReconnectOnce' && opens > 0) return;
      void retry.pause().then(connect);
    }

    socket.binaryType = 'arraybuffer';
    socket.onopen = () => {
      current = { socket, end };
      retry.succeeded();
      watchdog.feed();
      if (design.heartbeatMs) heartbeat = setInterval(() => socket.send('ping'), design.heartbeatMs);
      listener.opened(opens++ > 0);
    };
    socket.onmessage = ({ data }) => {
      watchdog.feed();
      if (data !== 'pong') listener.received(data);
    };
    socket.onclose = end;
  }

  connect();
  return { isOpen: () => !!current, send: (data) => current.socket.send(data), drop: () => current?.end() };
}

export function keepStream(design, urlNow, listener) {
  const retry = new Retry(design);
  let isOpen = false;
  let opens = 0;

  function connect() {
    const stream = new EventSource(urlNow());
    const watchdog = watchdogFor(design, replace);

    function lost() {
      if (isOpen) listener.lost();
      isOpen = false;
    }

    function replace() {
      stream.close();
      watchdog.stop();
      lost();
      void retry.pause().then(connect);
    }

    stream.onopen = () => {
      isOpen = true;
      retry.succeeded();
      watchdog.feed();
      listener.opened(opens++ > 0);
    };
    stream.addEventListener('ping', watchdog.feed);
    stream.onmessage = ({ data }) => {
      watchdog.feed();
      listener.received(data);
    };
    stream.onerror = () => {
      // The browser connects again by itself, but not after an answer such as a 502.
      if (stream.readyState === EventSource.CLOSED) return replace();
      if (design.mistake === 'reconnectsTwice' && isOpen) void retry.pause().then(connect);
      lost();
    };
  }

  connect();
  return { isOpen: () => isOpen };
}
