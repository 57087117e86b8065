import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { callUser } from '../browser/callback.js';
import type { PageError } from '../browser/page-errors.js';
import { learnStoredSecrets, learnTypedText, watchForSecrets } from '../browser/secrets.js';
import { HarnessError, loopbackUnreachable, messageOf } from '../format/errors.js';
import { redactError, withoutQueries } from '../format/secrets/redact.js';
import type { Stage } from '../search/driver.js';
import { untilQuiet } from '../wire/quiet.js';
import type { ClientPool } from './client-pool.js';
import { type Client, LIMITS_MS } from './client.js';
import type { AppSpec } from './options.js';
import type { Learned } from './plan.js';
import { RunTrace } from './run-trace.js';
import type { Tally } from './tally.js';
import type { Run } from './types.js';

const QUIET_MS = 3;
const QUIET_LIMIT_MS = 500;
// An `open` that has got nowhere in this time is waiting on what a fault holds.
const STUCK_OPEN_MS = 150;

export class ServerGone extends HarnessError {}

/** The clients of one run. */
export class Cluster {
  readonly run: Run<unknown> = { runId: randomBytes(6).toString('hex'), doc: undefined };
  readonly clients: Client[] = [];
  readonly trace = new RunTrace();
  readonly pageErrors: { client: Client; error: PageError }[] = [];
  /** The last fault of each kind on each client that has yet to show an effect. */
  readonly unfired = new Set<string>();
  /** Endpoints that had a request open while the checks passed, as a long poll does. */
  readonly longPolls = new Set<string>();
  private readonly traceEnds: (() => Promise<void>)[] = [];
  private needsTeardown = false;
  private isClosed = false;

  constructor(
    readonly pool: ClientPool,
    readonly app: AppSpec,
    readonly tally: Tally,
    private readonly learned: Learned,
    private readonly stage?: Stage,
  ) {}

  /** The clients that have been opened. */
  get present(): Client[] {
    return this.clients.filter(({ status }) => status !== 'unopened');
  }

  client(index: number): Client | undefined {
    return this.clients.find((client) => client.index === index);
  }

  /** Sets the run up, and opens all of its clients but the `late` ones. Throws a CallbackError if that fails. */
  async start(indices: readonly number[], late: readonly number[] = []): Promise<void> {
    const { app, run } = this;
    const { runId } = run;
    await callUser('`setup`', LIMITS_MS.firstOpen, () => app.setup?.({ runId }));
    await allSettledFirst(indices.map((index) => this.addClient(index)));
    const first = this.client(0)!;
    if (app.create) run.doc = await first.call('`create`', LIMITS_MS.firstOpen, (page) => app.create!(page, { runId }));
    this.needsTeardown = true;
    // What came before may hold a login.
    await Promise.all(this.clients.map((client) => this.observe(client)));

    for (const group of [[first], this.clients.filter(({ index }) => index !== 0 && !late.includes(index))]) {
      for (const client of group) client.open();
      await Promise.all(group.map(({ opening }) => opening));
      const error = group.find(({ openError }) => openError)?.openError;
      if (error && app.create && run.doc === undefined) error.message += '\n`create` returned nothing as `doc`.';
      if (error) throw error;
    }
  }

  /** Adds the late joiner, and starts to open it. */
  async addJoiner(): Promise<Client> {
    const joiner = await this.addClient(this.app.clients.length);
    await this.observe(joiner);
    joiner.open();
    return joiner;
  }

  quiet(): Promise<void> {
    return untilQuiet(
      this.clients.map(({ proxy }) => proxy.wiring),
      QUIET_MS,
      QUIET_LIMIT_MS,
    );
  }

  /** Waits for the clients' pages to open, for their streams until `returnLimitMs` after they could return, and for quiet links. */
  async caughtUp(clients: readonly Client[], returnLimitMs: number): Promise<void> {
    await Promise.all(
      clients.map(async (client) => {
        if (client.status === 'opening') await untilOpenOrStuck(client);
        await untilStreamsReturn(client, returnLimitMs, !this.learned.waitsOutBackOff);
      }),
    );
    await this.quiet();
  }

  /** Calls the app's `reconnect`, if it has one. */
  async reconnect(clients: readonly Client[]): Promise<void> {
    const { app, trace } = this;
    if (!app.reconnect) return;
    const calls = clients
      .filter(({ isResponsive }) => isResponsive)
      .map((client) =>
        // Its button may be gone because the app is back already. If it is not, the checks will say so.
        client
          .call('`reconnect`', LIMITS_MS.reconnect, (page) => app.reconnect!(page, client.who))
          .catch((error: Error) => trace.add({ type: 'log', lane: client.lane, level: 'error', text: error.message })),
      );
    await Promise.all(calls);
  }

  assertRunning(): void {
    if (this.isClosed) throw new HarnessError('The test ended while its clients were running.');
    if (!this.pool.host.browser.isConnected())
      throw new HarnessError('The browser died. It may have run out of memory.');
    const lost = this.clients.find(({ hasLostPage }) => hasLostPage);
    if (lost) throw new HarnessError(`The browser killed the page of ${lost.name}. It may have run out of memory.`);
  }

  /** Throws if a server of the app's is gone: no check means anything then. */
  assertServersUp(symptom?: string): void {
    const { origin, cause } = this.clients.map(({ proxy }) => proxy.unreachableAppServer).find(Boolean) ?? {};
    if (!origin) return;
    const next = /cert/i.test(cause!)
      ? 'Trust its certificate with NODE_EXTRA_CA_CERTS, or set ignoreHTTPSErrors.'
      : 'Is it running, or did it crash?';
    throw new ServerGone(
      `The server at ${origin} cannot be reached: ${cause}. ${next}${symptom ? `\n${symptom}` : ''}`,
    );
  }

  /** Before anything is told of the run: a state or an error may quote what a client has stored. */
  async learnSecrets(): Promise<void> {
    await Promise.all(this.clients.map(({ context }) => learnStoredSecrets(context)));
  }

  /** Throws a CallbackError if `teardown` fails, once all is closed. */
  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    const { app, run } = this;
    try {
      if (this.needsTeardown && app.teardown)
        await this.client(0)!.call('`teardown`', LIMITS_MS.callback, (page) => app.teardown!({ ...run, page }));
    } finally {
      await Promise.allSettled(this.traceEnds.map((end) => end()));
      await Promise.all(this.clients.map((client) => client.close()));
    }
  }

  /** Closes after an error, and gives the error to report: its cause may be that the browser or a server is gone. */
  async closeAfter(error: unknown): Promise<unknown> {
    let cause = error;
    try {
      this.assertRunning();
      if (!(error instanceof HarnessError)) this.assertServersUp(messageOf(error).split('\n')[0]);
    } catch (gone) {
      cause = gone;
    }
    await this.learnSecrets();
    await this.close().catch(() => {});
    return messageOf(error).includes('ERR_PROXY_CONNECTION_FAILED') ? loopbackUnreachable("its client's proxy") : cause;
  }

  private async addClient(index: number): Promise<Client> {
    const { app } = this;
    const client = Object.assign(await this.pool.take(index), { run: this.run, usualStreams: this.learned.streams });
    this.clients.push(client);
    this.clients.sort((one, other) => one.index - other.index);
    if (this.isClosed) await client.close();
    this.assertRunning();
    watchForSecrets(client.context);
    if (app.prepare) await this.prepare(client);
    return client;
  }

  private async prepare(client: Client): Promise<void> {
    const { runId, client: index, joiner } = client.who;
    try {
      await client.call('`prepare`', LIMITS_MS.firstOpen, (page) =>
        this.app.prepare!(page, { runId, client: index, joiner }),
      );
    } catch (error) {
      learnTypedText(messageOf(error));
      throw redactError(error);
    }
  }

  private async observe(client: Client): Promise<void> {
    const { trace, tally } = this;
    const { lane } = client;
    trace.addLane({ id: lane, label: client.name.replace('the ', '') });
    client.link.observer = trace.observerFor(lane, (fault, endpoint) => {
      tally.endpoints.add(endpoint);
      if (this.unfired.delete(`${fault} ${lane}`)) tally.fire(fault);
    });
    client.context.on(
      'console',
      (message) =>
        message.type() === 'error' &&
        trace.add({ type: 'log', lane, level: 'error', text: withoutQueries(message.text()) }),
    );
    client.onPageError = (error) => {
      trace.add({ type: 'log', lane, level: 'error', text: `Uncaught ${error.text}` });
      if (error.isRejection && client.isDisturbed) tally.waive('unhandled rejections under a fault');
      else this.pageErrors.push({ client, error });
    };
    if (this.stage) this.traceEnds.push(await this.stage.trace(client.context));
  }
}

/** Like `Promise.all`, but nothing is still starting when it throws. */
async function allSettledFirst(work: Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(work);
  await Promise.all(work);
}

async function untilOpenOrStuck(client: Client): Promise<void> {
  const start = performance.now();
  const { link } = client;
  const isStuck = (): boolean =>
    (link.isOffline || link.waitingCount('up') + link.waitingCount('down') > 0 || client.isFrozen) &&
    performance.now() - Math.max(start, link.lastActivityAt) > STUCK_OPEN_MS;
  while (client.status === 'opening' && !isStuck()) await Promise.race([client.opening, sleep(10)]);
}

async function untilStreamsReturn(client: Client, limitMs: number, maySkip: boolean): Promise<void> {
  const { link } = client;
  const isAwaited = (): boolean => link.recovery.awaitsStream && client.isResponsive && !link.isBlocked;
  const isConnecting = (): boolean =>
    [...client.proxy.wiring.awaited.values()].some((until) => until > performance.now());
  // A page whose retries keep failing has one setback after another.
  const start = performance.now();
  // The page may not have seen its socket close yet, so the first tries are close together.
  for (let skipAt = 0, pauseMs = 2; isAwaited(); await sleep(2)) {
    if (maySkip && performance.now() >= skipAt && !isConnecting()) {
      await client.skipBackOff();
      skipAt = performance.now() + (pauseMs *= 2);
    }
    if (performance.now() > Math.min(link.recovery.setbackAt, start) + limitMs) return;
  }
}
