// A shared list. It shows an item at once, keeps it in an outbox until the server has it, and reconnects by itself.
const { doc, bug } = Object.fromEntries(new URLSearchParams(location.search));
let confirmed = [];
let outbox = [];
let socket;
let connections = 0;

window.items = () => [...confirmed, ...outbox.filter((item) => !confirmed.includes(item))];
window.hasConnected = () => connections > 0;
window.add = (item) => {
  outbox.push(item);
  if (socket.readyState === WebSocket.OPEN) send(item);
};

const send = (item) => socket.send(JSON.stringify(bug === 'lastWriterWins' ? { all: window.items() } : { add: item }));

function connect() {
  socket = new WebSocket(`ws://${location.host}/sync?doc=${doc}&bug=${bug}&again=${connections}`);
  socket.onopen = () => {
    connections++;
    outbox.forEach(send);
  };
  socket.onmessage = ({ data }) => {
    confirmed = JSON.parse(data);
    outbox = bug === 'lastWriterWins' ? [] : outbox.filter((item) => !confirmed.includes(item));
  };
  socket.onclose = () => setTimeout(connect, 300);
}
connect();
