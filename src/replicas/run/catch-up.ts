// Helps clients over what they are waiting for: their streams, their timers, or a click.
import { messageOf } from '../../base/errors.js';
import { seconds } from '../../base/words.js';
import type { Client } from './client.js';
import { BACK_OFF_MS, CALLBACK_MS, CONNECT_AFTER_SKIP_MS, IDLE_MS, TIMER_SLACK } from './limits.js';
import type { LiveRun } from './live-run.js';

/** Waits for the clients' pages to open, for their streams until `limitMs` after they could return, and for quiet links. */
export async function catchUp(run: LiveRun, clients: readonly Client[], limitMs: number): Promise<void> {
  await Promise.all(
    clients.map(async (client) => {
      await run.untilOpenOrStuck(client);
      await untilStreamsReturn(run, client, limitMs);
    }),
  );
  await run.quiet();
}

async function untilStreamsReturn(run: LiveRun, client: Client, limitMs: number): Promise<void> {
  const { clock, history, facts, learned } = run;
  const { link, traffic } = client;
  const isDue = (): boolean => (traffic.streamsDueSince?.index ?? -1) >= facts.startOf(facts.checkpoints.length);
  const isAwaited = (): boolean =>
    isDue() && traffic.lacksStream(learned.streams) && client.isResponsive && !link.isBlocked;
  const isConnecting = (): boolean => [...client.device.wiring.awaited.values()].some((until) => until > clock.now());

  // A page whose retries keep failing has one setback after another.
  const start = history.now;
  const pause = (ms: number): Promise<void> =>
    run.spec.isSimulated ? run.sleepUntilTraffic(Math.min(ms, IDLE_MS)) : clock.sleep(Math.min(ms, 20));
  // The page may not have seen its socket close yet, so the first tries are close together.
  for (let skipAt = 0, pauseMs = 2; isAwaited(); await pause(pauseMs / 2)) {
    if (history.now >= skipAt) {
      if (!isConnecting()) await skipBackOff(run, client);
      skipAt = history.now + (pauseMs *= 2);
    }
    if (history.now > Math.max(Math.min(traffic.recoveryStart, start), client.openedAt) + limitMs) return;
  }
}

async function skipBackOff(run: LiveRun, client: Client): Promise<void> {
  if (run.options.fires === 'none' || run.learned.waitsOutBackOff) return;
  const { exchanges } = client.traffic;
  const before = exchanges.length;
  if ((await fire(run, client, 'backOff', BACK_OFF_MS)) === undefined) return;
  const isStream = ({ kind, isStream }: (typeof exchanges)[number]): boolean => kind === 'socket' || !!isStream;
  run.clock.after(CONNECT_AFTER_SKIP_MS, () => (run.hasSkippedInVain ||= !exchanges.slice(before).some(isStream)));
}

async function fire(
  run: LiveRun,
  client: Client,
  choice: 'backOff' | 'any',
  withinMs: number,
): Promise<number | undefined> {
  const delayMs =
    client.isResponsive && !run.spec.isSimulated ? await client.device.fireTimer(choice, withinMs) : undefined;
  if (delayMs !== undefined)
    run.history.add({ type: 'timer', lane: client.lane, name: `a timer of ${seconds(delayMs)}, fired early` });
  return delayMs;
}

/** Fires the next timer of each client. Gives the delays that they were set with: none for a client whose round is over. */
export async function fireNextTimers(
  run: LiveRun,
  clients: readonly Client[],
  withinMs: number,
): Promise<Map<Client, number>> {
  const fired = new Map<Client, number>();
  await Promise.all(
    clients.map(async (client) => {
      const delayMs = await fire(run, client, 'any', withinMs);
      if (delayMs !== undefined) fired.set(client, delayMs);
    }),
  );
  if (fired.size > 0) await run.quiet();
  return fired;
}

/** Fires each of the clients' timers once. A simulation waits for them, which costs it nothing. */
export async function fireRound(run: LiveRun, clients: readonly Client[], withinMs: number): Promise<void> {
  if (run.spec.isSimulated && clients.length > 0) return run.clock.sleep(withinMs);
  for (let left = clients; left.length > 0;) left = [...(await fireNextTimers(run, left, withinMs)).keys()];
}

/** Lets as much time pass as an edit takes to reach everyone. */
export async function timeToSync(run: LiveRun): Promise<void> {
  const { pollMs, syncMs } = run.learned;
  if (pollMs && run.options.fires === 'all') {
    run.wasHurried = true;
    // The author may have to send it before the others ask for it.
    const authorLane = run.facts.edits.at(-1)?.lane;
    await fireRound(
      run,
      run.present.filter(({ lane }) => lane === authorLane),
      pollMs * TIMER_SLACK,
    );
    await fireRound(run, run.present, pollMs * TIMER_SLACK);
  } else if (pollMs) await run.clock.sleep(pollMs);
  await run.clock.sleep(syncMs);
  // In that time, a client that is offline would have tried to connect, and failed.
  for (const client of run.present.filter(({ link }) => link.isOffline)) await skipBackOff(run, client);
  await remind(
    run,
    'refresh',
    run.present.filter(({ link }) => !link.isBlocked),
  );
  await run.quiet();
}

/** Calls the app's `reconnect` on the clients that have lost connections and could make new ones. */
export async function reconnectHealed(run: LiveRun): Promise<void> {
  const ready = run.clients.filter((client) => client.needsReconnect && client.isResponsive && !client.link.isBlocked);
  for (const client of ready) client.needsReconnect = false;
  await remind(run, 'reconnect', ready);
}

/** Calls the app's `reconnect` or `refresh`, if it has one. */
export async function remind(
  { spec, history }: LiveRun,
  callback: 'reconnect' | 'refresh',
  clients: readonly Client[],
): Promise<void> {
  const calls = (spec[callback] ? clients : [])
    .filter(({ isResponsive }) => isResponsive)
    .map((client) =>
      // Its button may be gone because the app is back already. If it is not, the checks will say so.
      client
        .call(`\`${callback}\``, CALLBACK_MS.reminder, (page) => spec[callback]!(page, client.who))
        .catch((error: unknown) =>
          history.add({ type: 'log', lane: client.lane, level: 'error', text: messageOf(error), source: 'console' }),
        ),
    );
  await Promise.all(calls);
}
