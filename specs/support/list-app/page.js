// A shared list. It shows an item at once, keeps it in an outbox until the server has it, and reconnects by itself.
const { doc, bug, via } = Object.fromEntries(new URLSearchParams(location.search));
let confirmed = [];
let outbox = [];
let socket;
let connections = 0;
let giveUp;
let isCaughtUp = true;

window.items = () => [...confirmed, ...outbox.filter((item) => !confirmed.includes(item))];
window.isSaved = () => bug === 'claimsSaved' || outbox.length === 0;
window.remove = (item) => socket.send(JSON.stringify({ remove: item }));
window.add = (item) => {
  outbox.push(item);
  if (via === 'http') return void post(item);
  if (bug === 'muteAfterReconnect' && connections > 1) return;
  if (bug === 'muteWhileCatchingUp' && !isCaughtUp) return;
  if (socket.readyState === WebSocket.OPEN) send(item);
};

const send = (item) => socket.send(JSON.stringify(bug === 'lastWriterWins' ? { all: window.items() } : { add: item }));

// It debounces, takes an item back if its write fails, and leaves the rejection unhandled.
async function post(item) {
  await new Promise((resolve) => setTimeout(resolve, 200));
  try {
    const { ok } = await fetch(`/add?doc=${doc}&bug=${bug}`, { method: 'POST', body: item });
    if (!ok) outbox = outbox.filter((each) => each !== item);
  } catch (error) {
    outbox = outbox.filter((each) => each !== item);
    throw error;
  }
}

window.connect = () => {
  socket = new WebSocket(`ws://${location.host}/sync?doc=${doc}&bug=${bug}&again=${connections}`);
  socket.onopen = () => {
    connections++;
    clearTimeout(giveUp);
    isCaughtUp = connections === 1;
    if (bug === 'resendsAsOne') socket.send(JSON.stringify({ batch: outbox }));
    else if (via !== 'http') outbox.forEach(send);
  };
  socket.onmessage = ({ data }) => {
    isCaughtUp = true;
    confirmed = JSON.parse(data);
    outbox = bug === 'lastWriterWins' ? [] : outbox.filter((item) => !confirmed.includes(item));
  };
  socket.onclose = () => {
    if (bug === 'slowReconnect' || bug === 'givesUpSlowly')
      setInterval(() => socket.readyState === WebSocket.CLOSED && window.connect(), 2000);
    else if (bug === 'givesUp') setTimeout(() => setTimeout(() => window.connect(), 100), 2000);
    else if (bug !== 'manualReconnect') setTimeout(() => window.connect(), 2000);
    if (bug?.startsWith('givesUp')) giveUp = setTimeout(() => (delete window.items, fetch('/telemetry')), 8000);
    if (bug === 'throwsOnClose') throw new TypeError(`socket ${Math.random()} closed`);
  };
};
window.connect();

if (bug === 'brokenByReload' && sessionStorage.visited) delete window.items;
sessionStorage.visited = true;
