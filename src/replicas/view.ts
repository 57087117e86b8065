import { callUser } from '../browser/callback.js';
import type { Json } from '../format/codec.js';
import { SetupError, messageOf } from '../format/errors.js';
import { canonical } from '../format/state-diff.js';
import { tokenCounter } from '../format/tokens.js';
import { type Client, LIMITS_MS } from './client.js';
import type { Cluster } from './cluster.js';
import { SERVER_LANE } from './run-trace.js';
import type { Load } from './tab.js';

interface Source {
  name: string;
  lane: string;
  /** Missing for the server. */
  client?: Client;
}

/** What a client, or the server, shows at one moment. */
export interface View extends Source {
  state: unknown;
  /** Equal for equal states. */
  text: string;
  countOf(token: string): number;
  load?: Load;
  /** What `settled` said just before, if it was asked. */
  isSettled?: boolean;
}

export interface Unreadable extends Source {
  error: string;
}

export function isView(look: View | Unreadable): look is View {
  return !('error' in look);
}

export async function lookAt(
  cluster: Cluster,
  client: Client,
  { asksSettled = false, limitMs = LIMITS_MS.callback } = {},
): Promise<View | Unreadable> {
  const { app } = cluster;
  const { name, lane, who, load } = client;
  if (client.status !== 'open')
    return { name, lane, client, error: client.openError?.message ?? `${name} is not open.` };
  return viewOf(cluster, { name, lane, client }, async () => {
    const isSettled =
      asksSettled && app.settled
        ? !!(await client.call('`settled`', limitMs, (page) => app.settled!(page, who)))
        : undefined;
    return { isSettled, load, state: await client.call('`read`', limitMs, (page) => app.read(page, who)) };
  });
}

/** Every client that is present, and the server if it can be read. */
export function lookAtAll(cluster: Cluster): Promise<(View | Unreadable)[]> {
  const { app, run } = cluster;
  const looks = cluster.present.map((client) => lookAt(cluster, client, { asksSettled: true }));
  if (!app.server?.read) return Promise.all(looks);
  const readServer = async (): Promise<{ state: unknown }> => ({
    state: await callUser('`server.read`', LIMITS_MS.callback, () => app.server!.read!(run)),
  });
  return Promise.all([...looks, viewOf(cluster, { name: 'the server', lane: SERVER_LANE }, readServer)]);
}

async function viewOf(
  cluster: Cluster,
  source: Source,
  read: () => Promise<Pick<View, 'state' | 'load' | 'isSettled'>>,
): Promise<View | Unreadable> {
  let result: Awaited<ReturnType<typeof read>>;
  try {
    result = await read();
  } catch (error) {
    // A limit of ours, met inside the user's callback, is no fault of the app's.
    if ((error as Error).cause instanceof SetupError) throw error;
    return { ...source, error: messageOf(error) };
  }
  const json: Json = canonical(result.state, `The state of ${source.name}`);
  const text = JSON.stringify(json);
  cluster.trace.addState(source.lane, json, text);
  let counter: View['countOf'] | undefined;
  return { ...source, ...result, text, countOf: (token) => (counter ??= tokenCounter(text))(token) };
}
