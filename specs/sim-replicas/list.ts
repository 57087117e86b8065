// A correct list on plain async code. A test changes one part of it.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

export function listServer({ storage }: { storage: Map<string, string[]> }, onRequest?: (added: string[]) => unknown) {
  return createServer(async (request, response) => {
    const added = request.method === 'POST' ? [String(await json(request))] : [];
    await onRequest?.(added);
    storage.set('items', [...new Set([...(storage.get('items') ?? []), ...added])]);
    response.end(JSON.stringify(storage.get('items')));
  });
}

type Ask = (url: string, body?: string) => Promise<string[]>;

const byFetch: Ask = async (url, body) => (await fetch(url, { method: body ? 'POST' : 'GET', body })).json();

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** It polls, and sends each item until that has got through. */
export function listClient({ origin }: { origin: string }, { ask = byFetch, pollMs = 500 } = {}) {
  const shown = new Set<string>();
  const sync = (body?: string) =>
    ask(`${origin}/items`, body).then((items) => items.forEach((item) => shown.add(item)));
  const poll = () => void sync().catch(() => {});
  const send = (text: string): Promise<unknown> =>
    sync(JSON.stringify(text)).catch(() => pause(200).then(() => send(text)));
  setInterval(poll, pollMs);
  poll();
  return { items: () => [...shown].sort(), add: (text: string) => void send(text) };
}

export const LIST = {
  serve: listServer,
  open: listClient,
  read: (list: any) => list.items(),
  actions: { add: (list: any, { token }: { token: string }) => list.add(token) },
  seed: 1,
  runs: 3,
  maxSteps: 12,
};

/** The list, with something done as the server or as client 1 starts. */
export const onServer = (deed: () => unknown) => ({
  ...LIST,
  serve: async (context: any) => (await deed(), listServer(context)),
});
export const onClient = (deed: (who: any) => unknown) => ({
  ...LIST,
  open: async (who: any) => (who.client === 1 && (await deed(who)), listClient(who)),
});
