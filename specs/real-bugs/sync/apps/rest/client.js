import { room } from '../list.js';

async function items(options) {
  const response = await fetch(`/api/${room}/items`, options);
  if (!response.ok) throw new Error(`The list answered ${response.status}`);
  return response.json();
}

export const load = () => items();
export const save = (text) => items({ method: 'POST', body: JSON.stringify({ text }) });

export function onChange(listener) {
  const changes = new EventSource(`/api/${room}/changes`);
  for (const event of ['open', 'message']) changes.addEventListener(event, () => listener());
}
