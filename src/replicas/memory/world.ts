import { Server as HttpServer } from 'node:http';
import { CallbackError, callUser } from '../../browser/callback.js';
import { JOINER_LANE, SERVER_LANE, nameOf } from '../history/events.js';
import type { Device, PageObserver, World } from '../run/world.js';
import type { Run } from '../types.js';
import type { MemoryApp } from './app.js';
import { MemoryDevice } from './device.js';
import type { Escapes } from './escapes.js';
import { SimulatedHost } from './host.js';
import { Network } from './network/network.js';
import { seededRandom } from './random.js';
import { newRunId } from './run-ids.js';
import { Server } from './server.js';
import { VirtualClock } from './time/virtual-clock.js';

const SERVE_LIMIT_MS = 30_000;

/** A run in this process, on virtual time. The seed decides all that the app's code leaves open. */
export class MemoryWorld implements World {
  readonly clock = new VirtualClock();
  readonly run: Run<unknown> = { runId: newRunId(), doc: undefined };
  serverObserver?: PageObserver;
  private readonly storage = new Map<unknown, unknown>();
  private readonly devices: MemoryDevice[] = [];
  private server: Server;

  constructor(
    private readonly app: MemoryApp,
    private readonly seed: number,
    private readonly escapes: Escapes,
  ) {
    this.server = new Server(this.hostOf(SERVER_LANE), this);
  }

  async start(clients: readonly number[]): Promise<Device[]> {
    await this.serve();
    return clients.map((client) => this.addDevice(`client${client}`));
  }

  async addJoiner(): Promise<Device> {
    return this.addDevice(JOINER_LANE);
  }

  expect(): void {}

  async restartServer(): Promise<void> {
    const { host, aheadMs } = this.server;
    this.server.end();
    this.server = Object.assign(new Server(host, this), { aheadMs });
    await this.serve();
  }

  advanceServer(ms: number): void {
    this.server.aheadMs += ms;
    this.server.timers.advance(ms);
  }

  onServer<T>(callback: () => T): T {
    return this.server.run(callback);
  }

  assertRunning(): void {}

  serverProblem(): undefined {}

  async learnSecrets(): Promise<void> {
    for (const device of this.devices) device.learnSecrets();
  }

  async close(): Promise<void> {
    for (const device of this.devices.splice(0)) device.close();
    this.server.end();
  }

  private async serve(): Promise<void> {
    const { server, storage } = this;
    const serve = (): ReturnType<MemoryApp['serve']> => server.run(() => this.app.serve({ storage }));
    const http = await callUser('`serve`', SERVE_LIMIT_MS, serve, this.clock);
    if (!(http instanceof HttpServer))
      throw new CallbackError(
        '`serve` must return a node:http server. For an Express app, that is `createServer(app)`.',
      );
    if (http.listening) throw new CallbackError('`serve` gave a server that listens. Make a new one in each call.');
    server.http = http;
  }

  private hostOf(lane: string): SimulatedHost {
    return new SimulatedHost(nameOf(lane), this.clock, this.escapes, this.seed);
  }

  private addDevice(lane: string): Device {
    const latencies = seededRandom(this.seed, 'latency', lane);
    const network = new Network(this.clock, () => this.server, latencies, !!this.app.hasThirdParties);
    const device = new MemoryDevice(this.app, network, this.hostOf(lane));
    this.devices.push(device);
    return device;
  }
}
