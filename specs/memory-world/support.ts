import { type IncomingMessage, type RequestListener, type Server, createServer } from 'node:http';
import { test as base } from '@playwright/test';
import { type WebSocket, WebSocketServer } from 'ws';
import { TIMED_OUT, within } from '../../src/browser/callback.js';
import type { PageError } from '../../src/browser/page-errors.js';
import type { MemoryApp } from '../../src/replicas/memory/app.js';
import { MemoryWorlds } from '../../src/replicas/memory/worlds.js';
import type { Device, World } from '../../src/replicas/run/world.js';

const LIMIT_MS = 600_000;

/** A device, with all that its observers have heard. */
export class User {
  /** What its link did. */
  readonly wire: string[] = [];
  /** The same, with times. */
  readonly trace: string[] = [];
  readonly errors: PageError[] = [];
  readonly heard: string[] = [];

  constructor(
    private readonly world: World,
    readonly device: Device,
    private readonly client: number,
  ) {
    const note = (text: string) => (this.wire.push(text), this.trace.push(`${world.clock.now()} ${text}`));
    const quietly = (text: string) => this.trace.push(`${world.clock.now()} ${text}`);
    this.link.observer = {
      began: ({ endpoint }, { kind, isOwn }) => note(`${endpoint}: ${kind}${isOwn ? '' : ' to a third party'}`),
      answered: ({ endpoint }, status) => note(`${endpoint}: ${status}`),
      ended: ({ endpoint }, by) => note(`${endpoint}: ended by ${by}`),
      sent: (_, direction, { body }) => quietly(`${direction} ${String(body)}`),
      held: (id) => quietly(`held ${id}`),
      delivered: (id) => quietly(`delivered ${id}`),
      dropped: (id) => quietly(`dropped ${id}`),
      touched: (fault) => quietly(fault),
    };
    device.observer = {
      loaded: () => this.heard.push('loaded'),
      threw: (error) => this.errors.push(error),
      handled: ({ text }) => this.heard.push(`handled ${text}`),
      said: (how, text) => this.heard.push(`${how} ${text}`),
    };
  }

  get link() {
    return this.device.wiring.link;
  }

  open() {
    return this.limited(this.device.open({ ...this.world.run, client: this.client, joiner: false }, LIMIT_MS));
  }

  run<T>(callback: (page: never) => T) {
    return this.limited(this.device.call(LIMIT_MS, callback));
  }

  private async limited<T>(work: Promise<T>) {
    const result = await within(LIMIT_MS, work, this.world.clock);
    if (result === TIMED_OUT) throw new Error('The call did not finish.');
    return result;
  }
}

export interface Started {
  world: World;
  sleep: (ms: number) => Promise<void>;
  ann: User;
  bob: User;
}

export const test = base.extend<{ start: (app?: Partial<MemoryApp>, seed?: number) => Promise<Started> }>({
  async start({}, use) {
    const made: { close(): Promise<void> }[] = [];
    await use(async (app, seed = 1) => {
      const worlds = new MemoryWorlds({ serve: () => createServer(), open() {}, hasThirdParties: true, ...app });
      const world = worlds.make({ seed });
      made.push(world, worlds);
      const users = (await world.start([0, 1])).map((device, client) => new User(world, device, client));
      for (const user of users) await user.open();
      return { world, sleep: (ms) => world.clock.sleep(ms), ann: users[0]!, bob: users[1]! };
    });
    for (const each of made) await each.close();
  },
});

export function socketServer(
  onSocket: (socket: WebSocket, all: Set<WebSocket>, request: IncomingMessage) => void,
  onRequest?: RequestListener,
): Server {
  const server = createServer(onRequest);
  const sockets = new WebSocketServer({ server });
  sockets.on('connection', (socket, request) => onSocket(socket, sockets.clients, request));
  return server;
}

/** Opens a WebSocket in the page that calls it, and writes its events into `log`. */
export function loggedSocket(log: unknown[], path = '/room') {
  const socket = new globalThis.WebSocket(path);
  socket.onopen = socket.onerror = ({ type }) => log.push(type);
  socket.addEventListener('message', ({ data }) => log.push(data));
  socket.onclose = ({ code, reason, wasClean }) => log.push(`close ${code} ${reason}${wasClean ? 'clean' : 'broken'}`);
  return socket;
}

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
