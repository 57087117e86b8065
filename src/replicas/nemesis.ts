import { callUser } from '../browser/callback.js';
import { SetupError } from '../format/errors.js';
import { Dice } from '../search/dice.js';
import type { Direction } from '../wire/link.js';
import type { Client } from './client.js';
import type { Cluster } from './cluster.js';
import { describeFault } from './describe.js';
import { type ClientFault, type Fault, INSTANT, type Release } from './plan.js';
import { SERVER_LANE } from './run-trace.js';

type Heal = () => unknown;

export interface ActiveFault {
  fault: Fault;
  traceId: number;
  /** On the clock of `performance.now()`. */
  startedAt: number;
  heal: Heal;
}

const RESTART_LIMIT_MS = 60_000;
// Each waits for quiet links, so the rest of a longer backlog goes at once.
const MAX_SINGLE_RELEASES = 40;
// These have an effect whether or not a message is on its way.
const PAGE_FAULTS: readonly Fault['kind'][] = [
  'offline',
  'reload',
  'crash',
  'clockSkew',
  'freeze',
  'hide',
  'newTab',
  'serverRestart',
];
// A page that opens anew connects by itself.
const NEED_RECONNECT: readonly Fault['kind'][] = ['cut', 'offline', 'serverRestart'];

/** Starts and heals the faults of one run. */
export class Nemesis {
  readonly active: ActiveFault[] = [];
  /** Clients whose connections a fault has ended since `reconnect` was last called on them. */
  private readonly disconnected = new Set<Client>();

  constructor(private readonly cluster: Cluster) {}

  /** Why the fault cannot start now, if so. */
  obstacle(fault: Fault): string | undefined {
    if (fault.kind === 'serverRestart')
      return this.cluster.app.server?.restart ? undefined : 'there is no `server.restart`';
    const client = this.cluster.client(fault.client);
    if (!client) return 'the client is not in this run';
    const needsPage = ['reload', 'crash', 'freeze', 'newTab'].includes(fault.kind);
    if (needsPage && !client.isResponsive) return client.isFrozen ? 'its page is frozen' : 'its page is not open';
    if (needsPage && client.hasSecondTab && fault.kind !== 'reload') return 'it has a second tab open';
    if (fault.kind === 'newTab' && client.link.isOffline) return 'it is offline';
    return undefined;
  }

  async start(fault: Fault): Promise<void> {
    const { cluster } = this;
    const obstacle = this.obstacle(fault);
    if (obstacle)
      throw new SetupError(
        `Cannot start ${fault.kind}${'client' in fault ? ` on client ${fault.client}` : ''}: ${obstacle}.`,
      );
    const clients = this.clientsOf(fault);
    const lanes = fault.kind === 'serverRestart' ? [SERVER_LANE] : clients.map(({ lane }) => lane);
    const traceId = cluster.trace.nextId();
    cluster.trace.add({
      type: 'fault',
      id: INSTANT.includes(fault.kind) ? undefined : traceId,
      fault: fault.kind,
      lanes,
      text: describeFault(fault),
    });
    if (PAGE_FAULTS.includes(fault.kind)) cluster.tally.fire(fault.kind);
    else cluster.unfired.add(`${fault.kind} ${lanes[0]}`);
    for (const client of clients) {
      client.isDisturbed = true;
      if (NEED_RECONNECT.includes(fault.kind)) this.disconnected.add(client);
    }

    const heal = fault.kind === 'serverRestart' ? await this.restartServer() : await this.startOn(clients[0]!, fault);
    if (heal) this.active.push({ fault, traceId, heal, startedAt: performance.now() });
  }

  async heal(active: ActiveFault): Promise<void> {
    if (!this.active.includes(active)) return;
    this.active.splice(this.active.indexOf(active), 1);
    this.cluster.trace.add({ type: 'heal', id: active.traceId });
    await active.heal();
    for (const client of this.clientsOf(active.fault)) client.resume();
  }

  /** A second tab goes last, since its `open` may be waiting on the other faults. */
  async healAll(): Promise<void> {
    const isTab = ({ fault }: ActiveFault): number => Number(fault.kind === 'newTab');
    for (const active of this.active.toSorted((one, other) => isTab(one) - isTab(other))) await this.heal(active);
  }

  /** Calls the app's `reconnect` on the clients that have lost connections and could make new ones. */
  async reconnect(): Promise<void> {
    const ready = [...this.disconnected].filter((client) => client.isResponsive && !client.link.isBlocked);
    for (const client of ready) this.disconnected.delete(client);
    await this.cluster.reconnect(ready);
  }

  clientsOf(fault: Fault): Client[] {
    return this.cluster.clients.filter(({ index }) => !('client' in fault) || fault.client === index);
  }

  private async restartServer(): Promise<undefined> {
    const { app, clients } = this.cluster;
    // A page whose scripts were refused would never start, and faults do not touch scripts.
    const opening = clients.filter(({ status }) => status === 'opening');
    if (opening.length > 0) await this.cluster.caughtUp(opening, 0);
    await callUser('`server.restart`', RESTART_LIMIT_MS, () => app.server!.restart!());
    // Connections that were refused meanwhile do not mean that the server is dead.
    for (const { proxy } of clients) proxy.wiring.upstream.unreachable.clear();
  }

  private async startOn(client: Client, fault: ClientFault): Promise<Heal | undefined> {
    const { link } = client;
    switch (fault.kind) {
      case 'hold': {
        const releaseAll = link.hold(fault.direction, fault.letsOpen);
        return () => this.releaseSingly(client, fault.direction, fault.release).then(releaseAll);
      }
      case 'cut':
        link.cut();
        return undefined;
      case 'offline':
        link.goOffline();
        await client.setConditions({ isOffline: true });
        return () => {
          link.goOnline();
          return client.setConditions({ isOffline: link.isOffline });
        };
      case 'reload':
        await client.unload();
        client.resume();
        return undefined;
      case 'crash':
        await client.crash();
        return () => (client.isCrashed = false);
      case 'loseResponse':
      case 'httpError':
        return link.arm({ ...fault, writesOnly: !fault.reads });
      case 'resend':
        return link.arm({ kind: 'resend', writesOnly: true });
      case 'drop':
      case 'duplicate':
      case 'reorder':
        return link.arm({ kind: fault.kind, direction: fault.direction });
      case 'latency': {
        const dice = await Dice.from(fault.seed);
        return link.delay(() => dice.int(Math.ceil(fault.maxMs / 4), Math.ceil(fault.maxMs)));
      }
      case 'halfOpen': {
        const kill = link.silence();
        return () => {
          kill();
          this.disconnected.add(client);
        };
      }
      case 'clockSkew':
        await client.setConditions({ skewMs: client.conditions.skewMs + fault.byMs });
        return () => client.setConditions({ skewMs: client.conditions.skewMs - fault.byMs });
      case 'hide':
        await client.setConditions({ isHidden: true });
        return () => client.setConditions({ isHidden: false });
      case 'freeze':
        await client.freeze();
        return () => client.thaw();
      case 'newTab':
        await client.addTab();
        client.open();
        return () => client.closeSecondTab();
    }
  }

  private async releaseSingly({ link }: Client, direction: Direction, release?: Release): Promise<void> {
    const singles = release ? Math.min(MAX_SINGLE_RELEASES, link.waitingCount(direction)) : 0;
    for (let left = singles; left > 0 && link.releaseOne(direction, release === 'newestFirst'); left--)
      await this.cluster.quiet();
  }
}
