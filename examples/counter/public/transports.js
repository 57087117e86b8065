// Each transport keeps a counter up to date, and returns a function that sends its pending operations.
const RETRY_MS = 150;
const POLL_MS = 150;

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function overWebSocket(counter, path) {
  let socket;
  let sent;
  function send() {
    if (socket.readyState !== WebSocket.OPEN) return;
    const unsent = counter.pending.filter((operation) => !sent.has(operation));
    for (const operation of unsent) sent.add(operation);
    if (unsent.length > 0) socket.send(JSON.stringify(unsent));
  }
  function connect() {
    // What went into the last socket may never have arrived.
    sent = new WeakSet();
    socket = new WebSocket(`ws://${location.host}${path}?since=${counter.confirmed.revision}`);
    socket.onopen = send;
    socket.onmessage = ({ data }) => counter.receive(JSON.parse(data));
    socket.onclose = () => setTimeout(connect, RETRY_MS);
  }
  connect();
  return send;
}

export function overSse(counter, path) {
  function listen() {
    const events = new EventSource(`${path}/events?since=${counter.confirmed.revision}`);
    events.onmessage = ({ data }) => counter.receive(JSON.parse(data));
    // The browser resumes a broken stream by itself, but gives up on an error status.
    events.onerror = () => events.readyState === EventSource.CLOSED && setTimeout(listen, RETRY_MS);
  }
  listen();
  return httpWriter(counter, path);
}

export function overPolling(counter, path) {
  async function poll() {
    await exchange(counter, path);
    setTimeout(poll, POLL_MS);
  }
  void poll();
  return httpWriter(counter, path);
}

/** Has one write in flight at a time, and repeats it until it succeeds. */
function httpWriter(counter, path) {
  let isWriting = false;
  let hasUnsent = false;
  async function send() {
    hasUnsent = true;
    if (isWriting) return;
    isWriting = true;
    while (hasUnsent && counter.pending.length > 0) {
      hasUnsent = false;
      if (await exchange(counter, path, { method: 'POST', body: JSON.stringify(counter.pending) })) continue;
      hasUnsent = true;
      await sleep(RETRY_MS);
    }
    isWriting = false;
  }
  // An earlier page may have left some in the outbox.
  void send();
  return send;
}

/** A read and a write are both answered with the changes that this page lacks. False if the request failed. */
async function exchange(counter, path, request) {
  const changes = await fetch(`${path}?since=${counter.confirmed.revision}`, request)
    .then((response) => (response.ok ? response.json() : undefined))
    .catch(() => undefined);
  if (changes) counter.receive(changes);
  return changes !== undefined;
}
