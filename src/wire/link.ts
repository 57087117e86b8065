import { Recovery } from './recovery.js';

export type Direction = 'up' | 'down';

/** One WebSocket, or one HTTP request with its response. */
export interface Connection {
  /** As in "WebSocket /room" or "POST /api/notes". */
  readonly endpoint: string;
  /** Ends it abruptly on both sides. */
  kill(): void;
}

/** What the app sent, as opposed to a handshake, a ping or a close. */
export interface Message {
  label: string;
  body?: Buffer;
  /** A WebSocket message or a server-sent event, which a broker might drop, repeat or reorder. */
  isFramed?: boolean;
}

/** Hears what a link does. `sent` gives the id by which the other calls name a message. */
export interface LinkObserver {
  sent(direction: Direction, message: Message): number;
  held(id: number): void;
  delivered(id: number, isDuplicate: boolean): void;
  dropped(id: number, reason: string): void;
  /** A fault has had an effect on this endpoint. */
  touched(fault: string, endpoint: string): void;
}

export type MessageFault = 'drop' | 'duplicate' | 'reorder';

export type RequestFault = { kind: 'loseResponse' | 'resend' } | { kind: 'httpError'; status: number };

/** A fault that waits for the next message or request that it fits. */
export type Trap = { kind: MessageFault; direction: Direction } | (RequestFault & { writesOnly: boolean });

interface Parcel {
  connection: Connection;
  deliver: () => void;
  id?: number;
  dueAt: number;
  isTwice?: boolean;
  isOpening?: boolean;
  /** It waits for the next message of its connection to pass it. */
  isYielding?: boolean;
}

/** The network between one client and its servers: what is in flight, and what faults do to it. */
export class Link {
  readonly recovery = new Recovery();
  /** On the clock of `performance.now()`. */
  lastActivityAt = 0;
  /** When the page last sent a message. */
  sentAt = 0;
  /** When a hold last caught a message. */
  readonly heldAt: Record<Direction, number> = { up: 0, down: 0 };
  /** Messages carried, in both directions. */
  messageCount = 0;
  /** WebSockets and event streams that the page has asked for. */
  handshakeCount = 0;
  /** The HTTP requests that it has carried. */
  readonly requestKinds = new Set<'read' | 'write'>();
  /** Messages that have reached the page. */
  receivedCount = 0;
  private readonly connections = new Set<Connection>();
  private readonly queues: Record<Direction, Parcel[]> = { up: [], down: [] };
  private readonly holds: Record<Direction, { letsOpen: boolean }[]> = { up: [], down: [] };
  private readonly silenced = new Set<Connection>();
  private readonly traps: Trap[] = [];
  private readonly delays: (() => number)[] = [];
  private readonly timers = new Set<NodeJS.Timeout>();
  private offline?: { spells: number; refusedHandshakes: number; parked: (() => void)[] };

  constructor(public observer?: LinkObserver) {}

  get isOffline(): boolean {
    return this.offline !== undefined;
  }

  /** No new connection could get through. */
  get isBlocked(): boolean {
    // A client whose first request is held may never get as far as its stream.
    const blocks = (direction: Direction): boolean =>
      this.holdsOpenings(direction) || (this.holds[direction].length > 0 && this.waitingCount(direction) > 0);
    return this.isOffline || blocks('up') || blocks('down');
  }

  get hasDelayed(): boolean {
    return this.timers.size > 0;
  }

  waitingCount(direction: Direction): number {
    return this.queues[direction].length;
  }

  register(connection: Connection): void {
    this.connections.add(connection);
    this.lastActivityAt = performance.now();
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
    const id = message && (this.observer?.sent(direction, message) ?? 0);
    if (message) this.messageCount++;
    if (isOpening && direction === 'up') this.handshakeCount++;
    if (message && direction === 'up') this.sentAt = performance.now();
    const trap = message?.isFramed
      ? this.spring(connection, (each) => 'direction' in each && each.direction === direction)
      : undefined;
    if (this.silenced.has(connection)) return this.lose(id, 'halfOpen');
    if (trap?.kind === 'drop') return this.lose(id, 'drop');

    const queue = this.queues[direction];
    const delayMs = this.delays.reduce((sum, delay) => sum + delay(), 0);
    const parcel = {
      connection,
      deliver,
      id,
      dueAt: performance.now() + delayMs,
      isOpening,
      isTwice: trap?.kind === 'duplicate',
      isYielding: trap?.kind === 'reorder',
    };
    const yielding = queue.findIndex((each) => each.isYielding && each.connection === connection);
    if (yielding >= 0) queue[yielding]!.isYielding = false;
    queue.splice(yielding >= 0 && message?.isFramed ? yielding : queue.length, 0, parcel);

    if (delayMs > 0) this.pumpLater(connection, direction, delayMs);
    const isHeld = this.isHeld(parcel, direction);
    if (isHeld) this.observer?.touched('hold', connection.endpoint);
    if (isHeld && id !== undefined) {
      this.observer?.held(id);
      this.heldAt[direction] = performance.now();
    }
    this.lastActivityAt = performance.now();
    this.pump(direction);
  }

  /** Holds a direction until the result is called. With `letsOpen`, streams open, and only what they carry waits. */
  hold(direction: Direction, letsOpen = false): () => void {
    const hold = { letsOpen };
    this.holds[direction].push(hold);
    return () => {
      remove(this.holds[direction], hold);
      this.recovery.restartClock();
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
    for (const parcel of passing) this.deliver(parcel, direction);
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
      this.observer?.touched(fault, connection.endpoint);
      this.lastActivityAt = performance.now();
      connection.kill();
    }
  }

  goOffline(): void {
    this.offline ??= { spells: 0, refusedHandshakes: 0, parked: [] };
    this.offline.spells++;
    this.cut('offline');
  }

  goOnline(): void {
    if (!this.offline || --this.offline.spells > 0) return;
    const { parked } = this.offline;
    this.offline = undefined;
    this.recovery.restartClock();
    for (const proceed of parked) proceed();
  }

  /**
   * While offline, the first WebSocket handshakes are refused, so that the app's retrying runs. Later ones wait for
   * the network: after many refusals, both the app and Chromium would back off for seconds.
   */
  admitHandshake(proceed: () => void, refuse: () => void): void {
    if (!this.offline) proceed();
    else if (this.offline.refusedHandshakes++ < 2) refuse();
    else this.offline.parked.push(proceed);
  }

  /** Today's connections go silent, and neither side is told. The result ends that by killing them, as a timeout would. */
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
    this.observer?.touched(trap.kind, connection.endpoint);
    return trap;
  }

  /** Records a message that a fault stopped before it could be carried. */
  noteLost(direction: Direction, message: Message, reason: string): void {
    this.lose(this.observer?.sent(direction, message), reason);
  }

  close(): void {
    this.observer = undefined;
    for (const timer of this.timers) clearTimeout(timer);
    this.cut();
  }

  private holdsOpenings(direction: Direction): boolean {
    return this.holds[direction].some(({ letsOpen }) => !letsOpen);
  }

  private isHeld({ isOpening }: Parcel, direction: Direction): boolean {
    return isOpening ? this.holdsOpenings(direction) : this.holds[direction].length > 0;
  }

  private pump(direction: Direction): void {
    if (this.holdsOpenings(direction)) return;
    const now = performance.now();
    const blocked = new Set<Connection>();
    const due: Parcel[] = [];
    this.queues[direction] = this.queues[direction].filter((parcel) => {
      if (parcel.isYielding || parcel.dueAt > now || this.isHeld(parcel, direction)) blocked.add(parcel.connection);
      if (!blocked.has(parcel.connection)) due.push(parcel);
      return blocked.has(parcel.connection);
    });
    for (const parcel of due) this.deliver(parcel, direction);
  }

  private pumpLater(connection: Connection, direction: Direction, delayMs: number): void {
    this.observer?.touched('latency', connection.endpoint);
    // Timers may fire a little early by `performance.now()`.
    const timer = setTimeout(() => {
      this.timers.delete(timer);
      this.pump(direction);
    }, delayMs + 2);
    this.timers.add(timer);
  }

  private deliver({ id, deliver, isTwice }: Parcel, direction: Direction): void {
    if (id !== undefined && direction === 'down') this.receivedCount++;
    this.lastActivityAt = performance.now();
    for (const isDuplicate of isTwice ? [false, true] : [false]) {
      if (id !== undefined) this.observer?.delivered(id, isDuplicate);
      deliver();
    }
  }

  private lose(id: number | undefined, reason: string): void {
    if (id !== undefined) this.observer?.dropped(id, reason);
  }
}

function remove<T>(items: T[], item: T): void {
  if (items.includes(item)) items.splice(items.indexOf(item), 1);
}
