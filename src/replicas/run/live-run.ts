import type { Clock } from '../../base/clock.js';
import { HarnessError, SetupError, isProxyUnreachable, loopbackUnreachable, messageOf } from '../../base/errors.js';
import { firstLine, indented } from '../../base/words.js';
import { CallbackError } from '../../browser/callback.js';
import type { RunOptions } from '../../search/driver.js';
import { untilQuiet } from '../../wire/quiet.js';
import type { UserChecks } from '../checks/check.js';
import { SERVER_LANE, nameOf } from '../history/events.js';
import type { Facts } from '../history/facts.js';
import { History } from '../history/history.js';
import type { Learned } from '../history/learned.js';
import type { Spec } from '../options.js';
import { ActiveFaults } from './active-faults.js';
import { Client } from './client.js';
import { Clocks } from './clocks.js';
import { QUIET_LIMIT_MS, QUIET_MS, STUCK_OPEN_MS } from './limits.js';
import { pageObserver } from './page-observer.js';
import type { Device, World } from './world.js';

export class ServerGone extends HarnessError {}

/** Nobody wants the run's result any more. */
export class Unwanted extends HarnessError {
  constructor() {
    super('The run was called off.');
  }
}

export interface LiveOptions extends RunOptions {
  /** Which of the pages' timers may be fired early while the run goes on. */
  fires: 'all' | 'backOffs' | 'none';
  /** For what its World decides itself. */
  seed?: number;
  /** It is the run without faults, and knows nothing of the app's rhythm yet. */
  isLearning?: boolean;
  /** A test may have used its pages in ways that the history does not show. */
  isScripted?: boolean;
  /** The failure that it hunts has come before the last checks, so those can be left out. */
  skipsLastChecks?: boolean;
  /** Its plan has failed with all patience before, so a client that has lost its stream is not waited for long. */
  isBrief?: boolean;
  /** A failure that follows a timer fired early will be run again, with all patience. */
  hasRerun?: boolean;
  /** From now on, it mostly waits. */
  onIdle?: () => void;
  /** Its first page has opened at this URL. */
  onOpened?: (address: string) => void;
}

/** One run while it lasts: its World, its clients, its faults and its history. */
export class LiveRun {
  readonly history: History;
  readonly clients: Client[] = [];
  readonly faults: ActiveFaults;
  /** What has been done, in plain words. */
  readonly story: string[] = [];
  readonly user: UserChecks;
  /** A timer was fired early, or a wait cut short, in a way that may have changed what followed. */
  wasHurried = false;
  /** A timer that was taken for a back-off led to no connection. It may have been for something else, such as giving up. */
  hasSkippedInVain = false;
  private readonly clocks: Clocks;

  constructor(
    readonly world: World,
    readonly spec: Spec,
    readonly learned: Learned,
    readonly options: LiveOptions,
  ) {
    const { durable, lastWriteWins, model, invariants, always } = spec;
    this.history = new History(world.clock, world.run.runId, {
      learned,
      durable,
      lastWriteWins,
      isScripted: options.isScripted,
    });
    world.serverObserver = pageObserver(this.history, SERVER_LANE);
    this.clocks = new Clocks(world, spec.server);
    this.user = { model, invariants, always };
    this.faults = new ActiveFaults(this.history, this.clients, {
      quiet: () => this.quiet(),
      advanceClocks: (ms) => this.clocks.advance(ms, this.clients),
      restartServer: async (signal) => {
        // A page whose scripts were refused would never start, and faults do not touch scripts.
        await Promise.all(this.clients.map((client) => this.untilOpenOrStuck(client)));
        await world.restartServer(signal);
      },
    });
  }

  get facts(): Facts {
    return this.history.facts;
  }

  get clock(): Clock {
    return this.world.clock;
  }

  /** The clients that have been opened. */
  get present(): Client[] {
    return this.clients.filter(({ status }) => status !== 'unopened');
  }

  client(index: number): Client | undefined {
    return this.clients.find((client) => client.index === index);
  }

  /** Sets the run up, and opens all of its clients but the `late` ones. Throws a CallbackError if that fails. */
  async start(indices: readonly number[], late: readonly number[] = []): Promise<void> {
    const sorted = indices.toSorted((one, other) => one - other);
    const devices = await this.world.start(sorted);
    await Promise.all(devices.map((device, position) => this.addClient(sorted[position]!, device)));
    const [first, ...others] = this.clients;
    for (const group of [[first!], others.filter(({ index }) => !late.includes(index))]) {
      for (const client of group) client.open();
      await Promise.all(group.map(({ opening }) => opening));
      const error = group.find(({ openError }) => openError)?.openError;
      if (error && this.spec.create && this.world.run.doc === undefined)
        error.message += '\n`create` returned nothing as `doc`.';
      if (error) throw error;
    }
    if (first!.device.address) this.options.onOpened?.(first!.device.address);
  }

  /** The late joiner, once its `open` has ended. It is added if it is not there yet. */
  async joiner(): Promise<Client> {
    const index = this.spec.clients.length;
    if (!this.client(index)) (await this.addClient(index, await this.world.addJoiner())).open();
    await this.client(index)!.opening;
    return this.client(index)!;
  }

  quiet(): Promise<void> {
    const wirings = this.clients.map(({ device }) => device.wiring);
    return untilQuiet(this.clock, wirings, QUIET_MS, QUIET_LIMIT_MS);
  }

  /** Tells that the run is alive. Throws if it is no longer wanted. */
  noteProgress(): void {
    if (this.options.signal?.aborted) throw new Unwanted();
    this.options.onStep?.();
  }

  /** Sleeps, but only until something crosses a link. */
  sleepUntilTraffic(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const cancel = this.clock.after(ms, resolve);
      this.history.onTraffic = () => {
        this.history.onTraffic = undefined;
        cancel();
        resolve();
      };
    });
  }

  async untilOpenOrStuck(client: Client): Promise<void> {
    const { clock } = this;
    const { link } = client;
    const start = clock.now();
    const isStuck = (): boolean =>
      (link.isOffline || link.waitingCount('up') + link.waitingCount('down') > 0 || client.isFrozen) &&
      clock.now() - Math.max(start, link.lastActivityAt) > STUCK_OPEN_MS;
    while (client.status === 'opening' && !isStuck()) await Promise.race([client.opening, clock.sleep(10)]);
  }

  /** Shows `body` in the report, if this run is for show. */
  step<T>(title: string, body: () => Promise<T>): Promise<T> {
    this.noteProgress();
    return this.options.stage ? this.options.stage.step(title, body) : body();
  }

  /** Throws if a server of the app's is gone: no check means anything then. */
  assertServersUp(symptom?: string): void {
    const problem = this.world.serverProblem();
    if (problem) throw new ServerGone(symptom ? `${problem}\n${symptom}` : problem);
  }

  /** Closes after an error, and gives the error to report: its cause may be that the browser or a server is gone. */
  async closeAfter(error: unknown): Promise<unknown> {
    let cause = error;
    try {
      this.world.assertRunning();
      if (!(error instanceof HarnessError)) this.assertServersUp(firstLine(messageOf(error)));
    } catch (gone) {
      cause = gone;
    }
    await this.world.learnSecrets();
    const thrown = this.facts.errors.find(({ isHandled }) => !isHandled);
    if (thrown && (error instanceof CallbackError || error instanceof SetupError))
      error.message +=
        `\n\nBefore that, ${nameOf(thrown.lane)} had an uncaught error: ${thrown.text}\n${indented(thrown.frames)}`.trimEnd();
    await this.close().catch(() => {});
    return isProxyUnreachable(error) ? loopbackUnreachable("its client's proxy") : cause;
  }

  /** Throws a CallbackError if `teardown` fails, once all is closed. */
  close(): Promise<void> {
    // The history ends here, and so shows the same whenever it is read.
    for (const { device, link } of this.clients) device.observer = link.observer = undefined;
    this.world.serverObserver = undefined;
    return this.world.close();
  }

  private async addClient(index: number, device: Device): Promise<Client> {
    const client = new Client(index, index === this.spec.clients.length, device, this.world, this.history);
    client.link.observer = this.history.observerFor(client.lane, (...touch) =>
      this.faults.noteTouched(client, ...touch),
    );
    this.clients.push(client);
    const { aheadMs } = this.clocks;
    if (aheadMs > 0) await client.setConditions({ skewMs: aheadMs });
    return client;
  }
}
