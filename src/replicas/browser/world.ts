import { randomBytes } from 'node:crypto';
import type { Page } from '@playwright/test';
import { REAL_CLOCK } from '../../base/clock.js';
import { HarnessError, SetupError, loopbackUnreachable, messageOf } from '../../base/errors.js';
import { callUser } from '../../browser/callback.js';
import { learnStoredSecrets, learnTypedText, watchForSecrets } from '../../browser/secrets.js';
import type { Stage } from '../../search/driver.js';
import { redactError } from '../../secrets/redact.js';
import type { AppSpec } from '../options.js';
import { CALLBACK_MS } from '../run/limits.js';
import type { World } from '../run/world.js';
import type { Run, StopSignal } from '../types.js';
import type { DevicePool } from './device-pool.js';
import type { BrowserDevice } from './device.js';
import type { ClientBrowser } from './client-browser.js';
import { LIMITS_MS } from './limits.js';
import type { ServerProcess } from './server-process.js';

/** One run in real browsers. */
export class BrowserWorld implements World {
  readonly clock = REAL_CLOCK;
  readonly run: Run<unknown> = { runId: randomBytes(6).toString('hex'), doc: undefined };
  private readonly devices: BrowserDevice[] = [];
  private readonly traceEnds: (() => Promise<void>)[] = [];
  /** Set once there is something to tear down. */
  private creator?: BrowserDevice;
  private isClosed = false;

  constructor(
    private readonly clientBrowser: ClientBrowser,
    private readonly app: AppSpec,
    private readonly pool: DevicePool,
    private readonly server?: ServerProcess,
    private readonly stage?: Stage,
  ) {}

  get serverLog(): string | undefined {
    return this.server?.log;
  }

  async start(clients: readonly number[]): Promise<BrowserDevice[]> {
    const { app, run } = this;
    const { runId } = run;
    await this.server?.beginRun();
    await callUser('`setup`', LIMITS_MS.setUp, () => app.setup?.({ runId }));
    const adding = clients.map((index) => this.addDevice(index));
    // Nothing may still be starting when this throws.
    await Promise.allSettled(adding);
    // From here on `teardown` is due, also if `prepare` or `create` has failed halfway.
    this.creator = this.devices.toSorted((one, other) => one.index - other.index)[0];
    const devices = await Promise.all(adding);
    if (app.create) run.doc = await this.callSetUp(this.creator!, '`create`', (page) => app.create!(page, { runId }));
    await Promise.all(devices.map((device) => this.startTrace(device)));
    return devices;
  }

  async addJoiner(): Promise<BrowserDevice> {
    const joiner = await this.addDevice(this.app.clients.length);
    await this.startTrace(joiner);
    return joiner;
  }

  expect(clients: readonly number[]): void {
    this.pool.stock(clients);
  }

  async restartServer(signal: StopSignal): Promise<void> {
    if (this.server) await this.server.restart(signal);
    else await callUser('`server.restart`', LIMITS_MS.serverStart, () => this.app.server!.restart!());
    // Connections that were refused meanwhile do not mean that the server is dead.
    for (const { wiring } of this.devices) wiring.upstream.unreachable.clear();
  }

  onServer<T>(callback: () => T): T {
    return callback();
  }

  assertRunning(): void {
    if (this.devices.some(({ cannotReachProxy }) => cannotReachProxy)) throw loopbackUnreachable("its client's proxy");
    if (this.isClosed) throw new HarnessError('The test ended while its clients were running.');
    if (!this.clientBrowser.browser.isConnected())
      throw new HarnessError('The browser died. It may have run out of memory.');
    const failed = this.devices.map(({ wiring }) => wiring.traffic.matchError).find(Boolean);
    if (failed) throw new SetupError(`\`url\` threw: ${messageOf(failed.error)}`);
    const lost = this.devices.find(({ hasKilledPage }) => hasKilledPage);
    if (lost)
      throw new HarnessError(`The browser killed the page of ${this.nameOf(lost)}. It may have run out of memory.`);
  }

  serverProblem(): string | undefined {
    if (this.server?.problem) return this.server.problem;
    const server = this.devices.map(({ proxy }) => proxy.unreachableAppServer).find(Boolean);
    if (!server) return undefined;
    const next = /cert/i.test(server.cause)
      ? 'Trust its certificate with NODE_EXTRA_CA_CERTS, or set ignoreHTTPSErrors.'
      : 'Is it running, or did it crash?';
    return `The server at ${server.origin} cannot be reached: ${server.cause}. ${next}`;
  }

  async learnSecrets(): Promise<void> {
    await Promise.all(this.devices.map(({ context }) => learnStoredSecrets(context)));
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    const { app, run, creator } = this;
    try {
      if (creator && app.teardown)
        await this.call(creator, '`teardown`', LIMITS_MS.teardown, (page) => app.teardown!({ ...run, page }));
    } finally {
      await Promise.allSettled(this.traceEnds.map((end) => end()));
      await Promise.all(this.devices.map((device) => device.close()));
    }
  }

  private async addDevice(index: number): Promise<BrowserDevice> {
    const device = await this.pool.take(index);
    this.devices.push(device);
    if (this.isClosed) await device.close();
    this.assertRunning();
    watchForSecrets(device.context);
    const who = { runId: this.run.runId, client: index, joiner: this.isJoiner(device) };
    if (this.app.prepare) await this.callSetUp(device, '`prepare`', (page) => this.app.prepare!(page, who));
    return device;
  }

  /** For a callback that may log in, so that its error does not quote a password. */
  private async callSetUp(device: BrowserDevice, what: string, callback: (page: Page) => unknown): Promise<unknown> {
    try {
      return await this.call(device, what, LIMITS_MS.setUp, callback);
    } catch (error) {
      learnTypedText(messageOf(error));
      throw redactError(error);
    }
  }

  /** Comes after `prepare` and `create`, which may log in. */
  private async startTrace({ context }: BrowserDevice): Promise<void> {
    if (this.stage) this.traceEnds.push(await this.stage.trace(context));
  }

  private call<T>(
    device: BrowserDevice,
    what: string,
    limitMs: number,
    callback: (page: Page) => T,
  ): Promise<Awaited<T>> {
    return callUser(`${what} on ${this.nameOf(device)}`, limitMs + CALLBACK_MS.lead, () =>
      device.call(limitMs, callback),
    );
  }

  private isJoiner({ index }: BrowserDevice): boolean {
    return index === this.app.clients.length;
  }

  private nameOf(device: BrowserDevice): string {
    return this.isJoiner(device) ? 'the late joiner' : `client ${device.index}`;
  }
}
