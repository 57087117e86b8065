import { keepSocket } from './connections.js';
import { newReplica } from './crdts.js';
import { apiOf } from './http.js';
import { Retry } from './retry.js';
import { poll } from './transports.js';

/** Each side sends all that it has when the socket opens, and then each change. */
async function overSocket(design, { origin, runId }, replica, merge, status) {
  let unanswered = 0;
  let isBehind = false;
  let markLoaded;

  function send(payload) {
    isBehind = !socket.isOpen();
    if (isBehind) return;
    unanswered++;
    socket.send(payload);
  }

  const socket = keepSocket(design, () => `${origin}/docs/${runId}/socket`, {
    opened(isAgain) {
      unanswered = 0;
      if (!isAgain || design.mistake !== 'neverResends') send(replica.encode());
      status.opened(isAgain);
    },
    received(data) {
      if (data === 'ack') unanswered--;
      else merge(data);
      markLoaded();
    },
    lost: status.lost,
  });
  await new Promise((resolve) => (markLoaded = resolve));
  return { send, isSaved: () => !isBehind && unanswered === 0, isOpen: socket.isOpen };
}

/** Posts all that it has, and gets all that the server has. */
async function overHttp(design, where, replica, merge) {
  const api = apiOf(design, where);
  let [edits, savedEdits] = [0, 0];

  async function exchange() {
    const sentEdits = edits;
    merge((await api.merge(replica.encode())).payload);
    savedEdits = Math.max(savedEdits, sentEdits);
  }

  function send() {
    edits++;
    // The next poll carries it too.
    exchange().catch(() => {});
  }

  await new Retry(design).until(exchange);
  void poll(design, exchange);
  return { send, isSaved: () => savedEdits === edits, isOpen: () => navigator.onLine };
}

/** A client that holds a replica of its own. */
export async function startCrdt(design, where, status) {
  const replica = newReplica(design);
  const key = `replica:${where.runId}`;
  const stored = localStorage.getItem(key);
  if (stored) replica.merge(JSON.parse(stored));

  function store() {
    if (design.writes !== 'stored') return;
    const payload = replica.encode();
    localStorage.setItem(key, JSON.stringify(typeof payload === 'string' ? payload : [...payload]));
  }

  function merge(payload) {
    replica.merge(payload);
    store();
  }

  const sync = design.transport === 'socket' ? overSocket : overHttp;
  const { send, isSaved, isOpen } = await sync(design, where, replica, merge, status);

  function act(action, step) {
    const change = replica.edits[action](step);
    if (!change) return;
    store();
    send(change);
  }
  return { act, read: replica.view, isSaved, isOpen };
}
