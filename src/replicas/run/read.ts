import { SetupError, messageOf } from '../../base/errors.js';
import { CallbackError, callUser } from '../../browser/callback.js';
import { encode } from '../../format/codec.js';
import type { Read } from '../history/edit.js';
import { SERVER_LANE, nameOf } from '../history/events.js';
import type { Client } from './client.js';
import { CALLBACK_MS, STATE_LENGTH } from './limits.js';
import type { LiveRun } from './live-run.js';

/** Reads every client that is present, and the server if it can be read. A read that fails is recorded so. */
export async function readAll(run: LiveRun): Promise<void> {
  const { spec, world } = run;
  const readServer = async (): Promise<{ state: unknown }> => ({
    state: await callUser(
      '`server.read`',
      CALLBACK_MS.usual,
      () => world.onServer(() => spec.server!.read!(world.run)),
      run.clock,
    ),
  });
  await Promise.all([
    ...run.present.map((client) => readClient(run, client, true, CALLBACK_MS.usual)),
    spec.server?.read && record(run, SERVER_LANE, 0, readServer),
  ]);
}

/** Reads a client in mid-run, where a page that cannot be read is no failure. */
export async function tryRead(run: LiveRun, client: Client, { asksSettled = false } = {}): Promise<Read | undefined> {
  if (!client.isResponsive) return undefined;
  await readClient(run, client, asksSettled, client.isDisturbed ? CALLBACK_MS.readUnderFault : CALLBACK_MS.usual);
  const { reads, readError } = run.facts.lane(client.lane);
  return readError === undefined ? reads.at(-1) : undefined;
}

/** For a scripted test, whose own reads count too. */
export async function readOrThrow(run: LiveRun, client: Client): Promise<unknown> {
  await readClient(run, client, false, CALLBACK_MS.usual);
  const { readError } = run.facts.lane(client.lane);
  if (readError !== undefined) throw new CallbackError(readError);
  return client.lastState;
}

/** Reads a page that a scripted test may be using just now, and so leaves its timeouts alone. */
export function readMeanwhile(run: LiveRun, client: Client): Promise<void> {
  const read = (): unknown => client.device.call(undefined, (page) => run.spec.read(page, client.who));
  return record(run, client.lane, client.page, async () => ({
    state: await callUser('`read`', CALLBACK_MS.readUnderFault, read, run.clock),
  }));
}

/** The last chance to see what is owed, before a page or the server goes away or a fault heals. */
export async function tryReadSettled(run: LiveRun, clients: readonly Client[] = run.present): Promise<void> {
  await Promise.all(clients.map((client) => tryRead(run, client, { asksSettled: true })));
}

function readClient(run: LiveRun, client: Client, asksSettled: boolean, limitMs: number): Promise<void> {
  const { spec } = run;
  const { who } = client;
  return record(run, client.lane, client.page, async () => {
    if (client.status !== 'open') throw client.openError ?? new Error(`${client.name} is not open.`);
    const settled =
      asksSettled && spec.settled
        ? !!(await client.call('`settled`', limitMs, (page) => spec.settled!(page, who)))
        : undefined;
    client.lastState = await client.call('`read`', limitMs, (page) => spec.read(page, who));
    return { settled, state: client.lastState };
  });
}

async function record(
  { history }: LiveRun,
  lane: string,
  page: number,
  read: () => Promise<{ state: unknown; settled?: boolean }>,
): Promise<void> {
  const began = history.events.length;
  let result: Awaited<ReturnType<typeof read>>;
  try {
    result = await read();
  } catch (error) {
    // A limit of ours, met inside the user's callback, is no fault of the app's.
    if ((error as Error).cause instanceof SetupError) throw error;
    return history.add({ type: 'read', lane, page, began, error: messageOf(error) });
  }
  const state = encode(result.state, `The state of ${nameOf(lane)}`);
  const text = JSON.stringify(state);
  if (text.length > STATE_LENGTH.one)
    throw new SetupError(
      `The state of ${nameOf(lane)} is ${megabytes(text.length)} as JSON, and the limit is ${megabytes(STATE_LENGTH.one)}. ` +
        'Have `read` return only what the actions change, or a hash in place of a large part that holds no tokens.',
    );
  history.addState(lane, state, text);
  history.add({ type: 'read', lane, page, began, settled: result.settled });
}

function megabytes(length: number): string {
  return `${Math.ceil(length / 1e5) / 10} MB`;
}
