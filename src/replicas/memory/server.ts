import type { Server as HttpServer } from 'node:http';
import type { PageObserver } from '../run/world.js';
import type { SimulatedHost } from './host.js';
import type { ServerSocket } from './network/server-socket.js';
import { Realm } from './realm.js';

const CLIENT_PORTS = { first: 32_768, count: 32_768 };

/** The app's server, from its start to its restart. */
export class Server extends Realm {
  /** Set once `serve` has given it. */
  http?: HttpServer;
  /** How far `timePasses` has put its clock ahead. */
  aheadMs = 0;
  private readonly sockets = new Set<ServerSocket>();
  private accepted = 0;

  constructor(
    host: SimulatedHost,
    private readonly world: { readonly serverObserver?: PageObserver },
  ) {
    super(host);
  }

  get isUp(): boolean {
    return !!this.http && !this.isEnded;
  }

  protected get observer(): PageObserver | undefined {
    return this.world.serverObserver;
  }

  override dateNow(): number {
    return super.dateNow() + this.aheadMs;
  }

  override performanceNow(): number {
    return super.performanceNow() + this.aheadMs;
  }

  /** A rejection ends a Node process, also one that would be handled later. */
  override report(thrown: unknown, isRejection: boolean): undefined {
    super.report(thrown, isRejection);
  }

  accept(socket: ServerSocket): ServerSocket {
    socket.remotePort = CLIENT_PORTS.first + (this.accepted++ % CLIENT_PORTS.count);
    this.sockets.add(socket.on('close', () => this.sockets.delete(socket)));
    this.http!.emit('connection', socket);
    return socket;
  }

  override end(): void {
    super.end();
    for (const socket of this.sockets) socket.abandon();
    this.sockets.clear();
  }
}
