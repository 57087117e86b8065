import { mountList, untilDone } from '../list.js';
import { load, onChange, save } from './client.js';

const { serviceWorker } = navigator;
const controlled = new Promise((resolve) => serviceWorker.addEventListener('controllerchange', resolve));
await serviceWorker.register('/worker.js', { type: 'module' });
if (!serviceWorker.controller) await controlled;

// Nothing is ever removed, so the page shows all that it has heard of.
const texts = new Set();
const show = mountList({ add });

function include(more) {
  for (const text of more) texts.add(text);
  show([...texts].sort((a, b) => a.localeCompare(b)));
}

function add(text) {
  include([text]);
  void save(text);
}

onChange(async () => include(await untilDone(load)));
// The browser's own retries are minutes apart.
setInterval(() => navigator.onLine && serviceWorker.controller.postMessage('retry'), 1000);
