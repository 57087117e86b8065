import type { Clock } from '../base/clock.js';
import type { Closer, Connection, Direction, LinkObserver, Message, Opening } from './observer.js';

export type MessageFault = 'drop' | 'duplicate' | 'reorder';

export type RequestFault = { kind: 'loseResponse' | 'resend' } | { kind: 'httpError'; status: number };

/** A fault that waits for the next message or request that it fits. */
export type Trap = { kind: MessageFault; direction: Direction } | (RequestFault & { writesOnly: boolean });

/** What a hold keeps back. By default, everything. */
export interface Hold {
  /** Streams open, and only what they carry waits. */
  letsOpen?: boolean;
  /** Only the handshakes of streams wait. */
  onlyOpenings?: boolean;
  endpoint?: string;
  /** So many of each connection's first messages pass. */
  passing?: number;
}

interface Parcel {
  connection: Connection;
  deliver: () => void;
  id?: number;
  dueAt: number;
  isTwice?: boolean;
  isOpening?: boolean;
  /** How many messages of its connection went this way before it. */
  after: number;
  /** It waits for the next message of its connection to pass it. */
  isYielding?: boolean;
}

/** The fault by which nothing gets through. Only the page can tell them apart. */
export type Disconnection = 'offline' | 'outage';

// After about twelve in a row, Chromium backs off for seconds. An outage is there to let an app's retries run.
const REFUSED_HANDSHAKES = { offline: 2, outage: 7 };

/** The network between one client and its servers: what is in flight, and what faults do to it. */
export class Link {
  observer?: LinkObserver;
  /** Its client is under a fault, or getting over one. */
  isDisturbed = false;
  lastActivityAt = 0;
  /** Those that the observer has heard begin, and not end. */
  private readonly unended = new Set<Connection>();
  /** Those that it carries. A write stays here after its page has left, and a parked handshake is not here yet. */
  private readonly connections = new Set<Connection>();
  private readonly queues: Record<Direction, Parcel[]> = { up: [], down: [] };
  private readonly holds: Record<Direction, Hold[]> = { up: [], down: [] };
  private readonly messageCounts = { up: new WeakMap<Connection, number>(), down: new WeakMap<Connection, number>() };
  private readonly silenced = new Set<Connection>();
  private readonly streamEndpoints = new Set<string>();
  private readonly traps: Trap[] = [];
  private readonly delays: (() => number)[] = [];
  /** Each cancels its timer. */
  private readonly timers = new Set<() => void>();
  private offline?: { causes: Disconnection[]; refusedHandshakes: number; parked: (() => void)[] };

  constructor(private readonly clock: Clock) {}

  get isOffline(): boolean {
    return this.offline !== undefined;
  }

  /** Why nothing gets through, the oldest first. */
  get disconnections(): readonly Disconnection[] {
    return this.offline?.causes ?? [];
  }

  /** No new connection could get through. */
  get isBlocked(): boolean {
    // A client whose first request is held may never get as far as its stream.
    const blocks = (direction: Direction): boolean =>
      this.holdsAll(direction) || (this.holds[direction].length > 0 && this.waitingCount(direction) > 0);
    return this.isOffline || blocks('up') || blocks('down');
  }

  get hasDelayed(): boolean {
    return this.timers.size > 0;
  }

  waitingCount(direction: Direction): number {
    return this.queues[direction].length;
  }

  /** A page that reads an event stream with `fetch` need not say in its request that it wants one. */
  hasStreamed(endpoint: string): boolean {
    return this.streamEndpoints.has(endpoint);
  }

  noteBegan(connection: Connection, opening: Opening): void {
    this.unended.add(connection);
    this.observer?.began(connection, opening);
  }

  noteAnswered(connection: Connection, status: number, isStream: boolean): void {
    if (isStream) this.streamEndpoints.add(connection.endpoint);
    if (this.unended.has(connection)) this.observer?.answered(connection, status, isStream);
  }

  /** Only the first call counts: the other side's close is a reply. */
  noteEnded(connection: Connection, by: Closer): void {
    if (this.unended.delete(connection)) this.observer?.ended(connection, by);
  }

  register(connection: Connection): void {
    this.connections.add(connection);
    this.lastActivityAt = this.clock.now();
  }

  unregister(connection: Connection): void {
    this.connections.delete(connection);
  }

  /**
   * Calls `deliver` when the faults allow it, and in order with the rest of this connection and direction.
   * `isOpening` marks either half of the handshake of a WebSocket or an event stream.
   */
  carry(connection: Connection, direction: Direction, deliver: () => void, message?: Message, isOpening = false): void {
    if (!this.connections.has(connection)) return;
    const id = message && (this.observer?.sent(connection, direction, message) ?? 0);
    const trap = message?.isFramed
      ? this.spring(connection, (each) => 'direction' in each && each.direction === direction)
      : undefined;
    if (this.silenced.has(connection)) return this.lose(id, 'halfOpen');
    if (trap?.kind === 'drop') return this.lose(id, 'drop');

    const queue = this.queues[direction];
    const delayMs = this.delays.reduce((sum, delay) => sum + delay(), 0);
    const after = this.messageCounts[direction].get(connection) ?? 0;
    if (message) this.messageCounts[direction].set(connection, after + 1);
    const parcel = {
      connection,
      deliver,
      id,
      after,
      dueAt: this.clock.now() + delayMs,
      isOpening,
      isTwice: trap?.kind === 'duplicate',
      isYielding: trap?.kind === 'reorder',
    };
    const yielding = queue.findIndex((each) => each.isYielding && each.connection === connection);
    if (yielding >= 0) queue[yielding]!.isYielding = false;
    queue.splice(yielding >= 0 && message?.isFramed ? yielding : queue.length, 0, parcel);

    if (delayMs > 0) this.pumpLater(connection, direction, delayMs);
    const holds = this.holds[direction].filter((hold) => keepsBack(hold, parcel));
    for (const { onlyOpenings } of holds)
      this.observer?.touched(onlyOpenings ? 'slowConnect' : 'hold', connection, direction);
    if (holds.length > 0 && id !== undefined) this.observer?.held(id);
    this.lastActivityAt = this.clock.now();
    this.pump(direction);
  }

  /** Holds a direction until the result is called. */
  hold(direction: Direction, what: Hold = {}): () => void {
    const hold = { ...what };
    this.holds[direction].push(hold);
    return () => {
      remove(this.holds[direction], hold);
      this.pump(direction);
    };
  }

  /**
   * Lets one held message through, and the hold goes on. Separate connections owe each other no order, so
   * `newestFirst` takes it from the connection that sent last. False if none was waiting.
   */
  releaseOne(direction: Direction, newestFirst = false): boolean {
    const queue = this.queues[direction];
    const connection = (newestFirst ? queue.at(-1) : queue[0])?.connection;
    const own = queue.filter((parcel) => parcel.connection === connection);
    const [, secondMessage] = own.filter(({ id }) => id !== undefined);
    const passing = new Set(secondMessage ? own.slice(0, own.indexOf(secondMessage)) : own);
    this.queues[direction] = queue.filter((parcel) => !passing.has(parcel));
    for (const parcel of passing) this.deliver(parcel);
    return passing.size > 0;
  }

  /** Kills the connections, all by default. What waited on them is lost. */
  cut(fault = 'cut', connections: readonly Connection[] = [...this.connections]): void {
    const dying = new Set(connections);
    for (const direction of ['up', 'down'] as const) {
      for (const parcel of this.queues[direction]) if (dying.has(parcel.connection)) this.lose(parcel.id, fault);
      this.queues[direction] = this.queues[direction].filter(({ connection }) => !dying.has(connection));
    }
    for (const connection of connections) {
      this.silenced.delete(connection);
      if (!this.connections.delete(connection)) continue;
      this.observer?.touched(fault, connection);
      this.lastActivityAt = this.clock.now();
      connection.kill();
    }
  }

  goOffline(cause: Disconnection = 'offline'): void {
    this.offline ??= { causes: [], refusedHandshakes: 0, parked: [] };
    this.offline.causes.push(cause);
    this.cut(cause);
  }

  goOnline(cause: Disconnection = 'offline'): void {
    if (this.offline) remove(this.offline.causes, cause);
    if (this.offline?.causes.length !== 0) return;
    const { parked } = this.offline;
    this.offline = undefined;
    for (const proceed of parked) proceed();
  }

  /**
   * While offline, the first WebSocket handshakes are refused, so that the app's retrying runs. Later ones wait for
   * the network: after many refusals, both the app and Chromium would back off for seconds.
   */
  admitHandshake(connection: Connection, proceed: () => void): void {
    if (!this.offline) return proceed();
    const { causes } = this.offline;
    for (const cause of causes) this.observer?.touched(cause, connection);
    if (this.offline.refusedHandshakes++ < REFUSED_HANDSHAKES[causes.at(-1)!]) connection.kill();
    else this.offline.parked.push(proceed);
  }

  /** The open connections go silent, and neither side is told. The result kills them, as a timeout would. */
  silence(): () => void {
    const connections = [...this.connections];
    for (const connection of connections) this.silenced.add(connection);
    return () => this.cut('halfOpen', connections);
  }

  /** Delays each parcel by `delayMs()`, until the result is called. */
  delay(delayMs: () => number): () => void {
    this.delays.push(delayMs);
    return () => remove(this.delays, delayMs);
  }

  /** Sets a trap, until it springs or the result is called. */
  arm(trap: Trap): () => void {
    this.traps.push(trap);
    return () => {
      remove(this.traps, trap);
      if (trap.kind !== 'reorder') return;
      for (const parcel of this.queues[trap.direction]) parcel.isYielding = false;
      this.pump(trap.direction);
    };
  }

  /** Takes the first trap that fits. */
  spring(connection: Connection, fits: (trap: Trap) => boolean): Trap | undefined {
    const trap = this.traps.find(fits);
    if (!trap) return undefined;
    remove(this.traps, trap);
    this.observer?.touched(trap.kind, connection, 'direction' in trap ? trap.direction : undefined);
    return trap;
  }

  /** Records a message that a fault stopped before it could be carried. */
  noteLost(connection: Connection, direction: Direction, message: Message, reason: string): void {
    this.lose(this.observer?.sent(connection, direction, message), reason);
  }

  close(): void {
    this.observer = undefined;
    for (const cancel of this.timers) cancel();
    this.cut();
  }

  private holdsAll(direction: Direction): boolean {
    return this.holds[direction].some((hold) => !Object.values(hold).some(Boolean));
  }

  private pump(direction: Direction): void {
    if (this.holdsAll(direction)) return;
    const now = this.clock.now();
    const blocked = new Set<Connection>();
    const due: Parcel[] = [];
    this.queues[direction] = this.queues[direction].filter((parcel) => {
      const isHeld = this.holds[direction].some((hold) => keepsBack(hold, parcel));
      if (parcel.isYielding || parcel.dueAt > now || isHeld) blocked.add(parcel.connection);
      if (!blocked.has(parcel.connection)) due.push(parcel);
      return blocked.has(parcel.connection);
    });
    for (const parcel of due) this.deliver(parcel);
  }

  private pumpLater(connection: Connection, direction: Direction, delayMs: number): void {
    this.observer?.touched('latency', connection);
    // A real timer may fire a little early by the clock.
    const cancel = this.clock.after(delayMs + 2, () => {
      this.timers.delete(cancel);
      this.pump(direction);
    });
    this.timers.add(cancel);
  }

  private deliver({ id, deliver, isTwice }: Parcel): void {
    this.lastActivityAt = this.clock.now();
    for (const isDuplicate of isTwice ? [false, true] : [false]) {
      if (id !== undefined) this.observer?.delivered(id, isDuplicate);
      deliver();
    }
  }

  private lose(id: number | undefined, reason: string): void {
    if (id !== undefined) this.observer?.dropped(id, reason);
  }
}

function keepsBack({ letsOpen, onlyOpenings, endpoint, passing = 0 }: Hold, parcel: Parcel): boolean {
  if (endpoint !== undefined && endpoint !== parcel.connection.endpoint) return false;
  return parcel.isOpening ? !letsOpen : !onlyOpenings && parcel.after >= passing;
}

function remove<T>(items: T[], item: T): void {
  if (items.includes(item)) items.splice(items.indexOf(item), 1);
}
