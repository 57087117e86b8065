// The page of /counters/<name>?via=<websocket, sse, polling or outbox>&user=<name>.
import { Counter } from '/counter.js';
import { noOutbox, storedOutbox } from '/outbox.js';
import { overPolling, overSse, overWebSocket } from '/transports.js';

const { via = 'websocket', user = 'guest' } = Object.fromEntries(new URLSearchParams(location.search));
const connect = { websocket: overWebSocket, sse: overSse, polling: overPolling, outbox: overPolling }[via];
const counter = new Counter(user, via === 'outbox' ? storedOutbox(location.pathname) : noOutbox, render);
const send = connect(counter, `/api${location.pathname}`);

function render() {
  const { value, revision } = counter.shown;
  document.querySelector('#value').textContent = value;
  document.querySelector('#revision').textContent = revision;
  document.querySelector('[role=status]').textContent = counter.pending.length > 0 ? 'Saving' : 'Saved';
}

document.querySelector('form').addEventListener('submit', (event) => {
  event.preventDefault();
  counter.add(event.target.amount.valueAsNumber);
  send();
});

render();
