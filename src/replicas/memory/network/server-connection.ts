import type { Outlet } from '../../../wire/hop.js';
import type { Random } from '../random.js';
import type { Server } from '../server.js';
import { DelayLine } from './delay-line.js';
import { ServerSocket } from './server-socket.js';

/** A connection from a client's link to the server. As an outlet, it takes what goes to the server. */
export class ServerConnection implements Outlet {
  /** Takes what the server sends. */
  reader?: Pick<Outlet, 'write' | 'end'>;
  private readonly up: DelayLine;
  private readonly down: DelayLine;
  private socket?: ServerSocket;
  private isWritable = true;
  private isReadable = true;

  constructor(
    private readonly server: Server,
    random: Random,
  ) {
    this.up = new DelayLine(server.clock, random, (bytes) => this.arrive(bytes));
    this.down = new DelayLine(server.clock, random, (bytes) => this.reader?.write(bytes));
  }

  /** Whether another request may go on it. A close counts while it is still on its way. */
  get isOpen(): boolean {
    return this.isWritable && this.isReadable && this.server.isUp;
  }

  write(bytes: Buffer): void {
    if (this.isWritable) this.up.write(bytes);
  }

  drained(): Promise<void> {
    return Promise.resolve();
  }

  end(): void {
    if (this.isWritable) this.up.send(() => this.server.runTask(() => this.socket?.push(null)));
    this.isWritable = false;
  }

  fail(): void {
    this.isWritable = false;
    this.up.send(() => this.server.runTask(() => this.socket?.destroy()));
  }

  private arrive(bytes: Buffer): void {
    const { server } = this;
    if (!server.isUp) return this.endDown();
    server.runTask(() => {
      this.socket ??= server.accept(
        new ServerSocket(
          server.timers,
          (written) => this.isReadable && this.down.write(written),
          () => this.endDown(),
        ),
      );
      this.socket.receive(bytes);
    });
  }

  private endDown(): void {
    if (this.isReadable) this.down.send(() => this.reader?.end());
    this.isReadable = false;
  }
}

/** One client's connections to the server. */
export class ServerConnections {
  private readonly idle: ServerConnection[] = [];

  constructor(
    private readonly server: () => Server,
    private readonly random: Random,
  ) {}

  take(): ServerConnection {
    for (let connection; (connection = this.idle.pop());) if (connection.isOpen) return connection;
    return new ServerConnection(this.server(), this.random);
  }

  keep(connection: ServerConnection): void {
    this.idle.push(connection);
  }
}
