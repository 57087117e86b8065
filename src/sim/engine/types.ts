export interface Message {
  type: string;
  [field: string]: unknown;
}

/** All that a node can do. Protocol code takes time, randomness and I/O from here alone. */
export interface Ctx<S> {
  readonly me: number;
  /** The ids of the other nodes. Ids count from 1. */
  readonly peers: readonly number[];
  state: S;
  /** This node's clock, in milliseconds. */
  now(): number;
  /** From 0, and below 1. */
  random(): number;
  /** Both ends are included. */
  randomInt(min: number, max: number): number;
  send<M extends { type: string }>(to: number, message: M): void;
  /** Sends to every peer. */
  broadcast<M extends { type: string }>(message: M): void;
  /** Fires once, and replaces a timer of the same name. */
  setTimer(name: string, ms: number): void;
  cancelTimer(name: string): void;
  log(event: string, data?: unknown): void;
  /** Crashes this node at once. The handler does not go on. */
  crash(): void;
  /** Starts an operation in the run's history, and returns its index there. */
  invoke(input: unknown): number;
  /** Ends that operation. */
  complete(operation: number, output?: unknown): void;
}

/** A node's program, with the state `S` and clients' requests `R`. */
export interface Process<S, R = unknown> {
  /** The fields of the state that survive a crash. */
  persistent?: readonly (keyof S)[];
  init(ctx: Ctx<S>): S;
  onMessage(ctx: Ctx<S>, from: number, message: Message): void;
  onTimer(ctx: Ctx<S>, name: string): void;
  /** Runs after `init`, once the persisted fields are laid over its state. */
  onRestart?(ctx: Ctx<S>, persisted: Partial<S>): void;
  onRequest?(ctx: Ctx<S>, request: R): void;
}

/** Constructed anew at every start and restart. */
export type ProcessClass<S, R = unknown> = new () => Omit<Process<S, R>, 'persistent'>;

export type NodeView<S> =
  | { readonly id: number; readonly crashed: false; readonly state: S }
  | { readonly id: number; readonly crashed: true; readonly state: null };

export interface RecordedOperation {
  node: number;
  input: unknown;
  output?: unknown;
  start: number;
  end?: number;
}

/** A live view of a run: copy what you want to keep, and change nothing. */
export interface World<S> {
  readonly time: number;
  readonly step: number;
  readonly nodes: readonly NodeView<S>[];
  /** What nodes have recorded with `invoke` and `complete`. */
  readonly history: readonly RecordedOperation[];
}

export interface Invariant<S> {
  name: string;
  /** Check only at every so many steps, and at the end. */
  every?: number;
  /** What is wrong, or null. */
  check(world: World<S>): string | null;
}

export type Conditions<S> = Record<string, (world: World<S>) => boolean>;

export interface Violation {
  invariant: string;
  detail: string;
  step: number;
  time: number;
}

export interface Until {
  simTime?: number;
  steps?: number;
}
