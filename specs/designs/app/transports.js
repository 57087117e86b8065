// How changes reach a client, and how its writes leave. A transport gives:
//   write(ops)  resolves to { acks }, or rejects if it cannot tell that the server has them
//   pull()      fetches what is new
//   isOpen()    whether the app takes itself to be connected
import { codecOf } from './codec.js';
import { keepSocket, keepStream } from './connections.js';
import { apiOf } from './http.js';
import { Retry, sleep } from './retry.js';

/** Calls `job` with a pause between its end and the next call. */
export async function poll(design, job) {
  for (;;) {
    await sleep(design.pollMs);
    try {
      await job();
    } catch {
      if (design.mistake === 'stopsPollingOnError') return;
    }
  }
}

function socket({ design, base, store, status }) {
  const codec = codecOf(design);
  const unanswered = new Map();
  // Such an app does not look at its socket at all: an edit stands until its time is up.
  const goesByTimeout = design.writes === 'rollback' && design.timeoutMs;

  const connection = keepSocket(design, () => `${base}/socket?since=${store.cursor()}`, {
    opened: status.opened,
    received(data) {
      const { acks, update } = codec.decode(data);
      if (update) store.receive(update);
      else unanswered.get(acks[0].id)?.resolve({ acks });
    },
    lost() {
      if (!goesByTimeout) unanswered.forEach(({ reject }) => reject(new Error('The socket closed')));
      status.lost();
    },
  });

  function write(ops) {
    const [{ id }] = ops;
    let timer;
    return new Promise((resolve, reject) => {
      unanswered.set(id, { resolve, reject });
      if (connection.isOpen()) connection.send(codec.encode({ ops }));
      else if (!goesByTimeout) reject(new Error('The socket is closed'));
      const giveUp = goesByTimeout ? () => reject(new Error('No answer')) : connection.drop;
      if (design.timeoutMs) timer = setTimeout(giveUp, design.timeoutMs);
    }).finally(() => {
      clearTimeout(timer);
      unanswered.delete(id);
    });
  }
  return { write, isOpen: connection.isOpen };
}

function sse({ design, base, store, status }) {
  const { decode } = codecOf(design);
  return keepStream(design, () => `${base}/events?since=${store.cursor()}`, {
    ...status,
    received: (data) => store.receive(decode(data).update),
  });
}

function poke({ design, base, status, pull, pullUntilDone }) {
  // With a poll to fall back on, the socket only makes things quicker.
  const refetch = design.pollMs || design.mistake === 'givesUpRefetch' ? () => pull().catch(() => {}) : pullUntilDone;
  const loadsFirst = design.mistake === 'loadsBeforeListening';
  if (loadsFirst) void pullUntilDone();
  const { isOpen } = keepSocket(design, () => `${base}/pokes`, {
    opened(isAgain) {
      if (isAgain ? !design.pollMs && design.mistake !== 'neverCatchesUp' : !loadsFirst) void pullUntilDone();
      status.opened(isAgain);
    },
    received: () => void refetch(),
    lost: status.lost,
  });
  return { isOpen };
}

function longPoll({ design, api, store }) {
  const retry = new Retry(design);
  void (async () => {
    for (;;) store.receive(await retry.until(() => api.waitForChange(store.cursor())));
  })();
}

function loadOnce({ pullUntilDone }) {
  void pullUntilDone();
}

const TRANSPORTS = { socket, sse, poke, longPoll, poll: loadOnce, manual: loadOnce };

export function connect(design, where, store, status) {
  const api = apiOf(design, where);
  const retry = new Retry(design);
  const pull = async () => store.receive(await api.read(store.cursor()));
  const pullUntilDone = () => retry.until(pull);

  async function write(ops) {
    const reply = await api.write(ops, design.afterWrite === 'reply' ? store.cursor() : undefined);
    if (design.afterWrite === 'refetch') void pullUntilDone();
    return reply;
  }

  if (design.pollMs) void poll(design, pull);
  const base = `${where.origin}/docs/${where.runId}`;
  const own = TRANSPORTS[design.transport]({ design, base, api, store, status, pull, pullUntilDone });
  return { write, pull, pullUntilDone, isOpen: () => navigator.onLine, ...own };
}
