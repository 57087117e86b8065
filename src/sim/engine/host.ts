import { SetupError, messageOf } from '../../base/errors.js';
import { isTypoOf, unknownName } from '../../base/options.js';
import { decode } from '../../format/codec.js';
import { contextFor } from './context.js';
import { copyOf } from './copy.js';
import type { NodeEvent } from './events.js';
import { CRASHED, refusePromise } from './handler-ends.js';
import { InstantKeys, mix } from './random.js';
import type { Simulation } from './simulation.js';
import { Timers } from './timers.js';
import type { Ctx, Process, ProcessClass } from './types.js';

type Fields = Record<string, unknown>;

const CONSTRUCTOR = 'its constructor';

/** The machine that one node runs on. It outlives the node's crashes. */
export class Host {
  readonly view: { id: number; crashed: boolean; state: unknown };
  readonly sendKeys: InstantKeys;
  readonly randomKeys: InstantKeys;
  readonly timers: Timers;
  /** What has come in while the node was frozen. */
  readonly backlog: NodeEvent[] = [];
  /** How many faults keep it frozen, and how many keep it down. */
  freezes = 0;
  outages = 0;
  skewMs = 0;
  sendsInHandler = 0;
  /** The handler that is running, or ran last. */
  handler = CONSTRUCTOR;
  /** A field that `persistent` lists, and that the state did not have at the last crash. */
  missingField: string | undefined;
  /** Absent while the node is down. */
  ctx: Ctx<unknown> | undefined;
  private process: Process<unknown> | undefined;
  /** Absent until the node has had a state: a crash in the first `init` leaves nothing to restart from. */
  private disk: Fields | undefined;

  constructor(
    private readonly sim: Simulation,
    readonly id: number,
    private readonly processClass: ProcessClass<unknown>,
    seedKey: number,
  ) {
    this.view = { id, crashed: true, state: null };
    this.timers = new Timers(sim, this);
    this.sendKeys = new InstantKeys(mix(mix(seedKey, 1), id));
    this.randomKeys = new InstantKeys(mix(mix(seedKey, 2), id));
  }

  start(): void {
    const { disk, sim } = this;
    sim.runningOn = this.id;
    this.handler = CONSTRUCTOR;
    this.sendsInHandler = 0;
    try {
      const process = (this.process = new this.processClass());
      checkProcess(process, this.id);
      const ctx = (this.ctx = contextFor(sim, this));
      this.handler = 'init';
      ctx.state = process.init(ctx);
      refusePromise(ctx.state, this.handler);
      // It caught its own crash.
      if (!this.ctx) return;
      this.disk ??= {};
      if (disk) {
        this.handler = 'onRestart';
        if (Object.keys(disk).length > 0) Object.assign(ctx.state as Fields, copyOf(disk, 'state'));
        refusePromise(process.onRestart?.(ctx, copyOf(disk, 'state')), this.handler);
      }
    } catch (error) {
      this.caught(error);
    } finally {
      sim.runningOn = 0;
    }
    if (this.ctx) this.view.crashed = this.ctx.state === undefined && sim.failure !== undefined;
    this.showState();
  }

  handle(event: NodeEvent): void {
    const process = this.process!;
    const ctx = this.ctx!;
    this.sim.runningOn = this.id;
    this.handler = handlerOf(event);
    this.sendsInHandler = 0;
    try {
      let result: unknown;
      if (event.kind === 'timer') result = process.onTimer(ctx, event.payload.name);
      else if (event.kind !== 'request') result = process.onMessage(ctx, event.from, event.payload);
      else if (process.onRequest) result = process.onRequest(ctx, decode(event.payload.request.value));
      else throw new SetupError(`Node ${this.id} gets a request, but its class has no onRequest.`);
      if (result !== undefined) refusePromise(result, this.handler);
    } catch (error) {
      this.caught(error);
    }
    this.sim.runningOn = 0;
    this.showState();
  }

  /** Loses all but the persistent fields, as they are at this moment. */
  crash(): void {
    if (!this.ctx) return;
    const state = this.ctx.state as Fields | undefined;
    // A crash in `init` leaves the disk as it was.
    if (typeof state === 'object' && state !== null) {
      const fields = (this.process!.persistent ?? []) as readonly string[];
      const kept = fields.filter((field) => field in state);
      this.missingField = fields.find((field) => !kept.includes(field));
      this.disk = copyOf(Object.fromEntries(kept.map((field) => [field, state[field]])), 'The persistent state');
    }
    this.ctx = this.process = undefined;
    this.timers.cancelAll();
    this.view.crashed = true;
    this.view.state = null;
    this.sim.tracer?.state(this.id, null);
    this.sim.release(this);
  }

  private showState(): void {
    if (!this.ctx) return;
    this.view.state = this.ctx.state;
    this.sim.tracer?.state(this.id, this.ctx.state);
    this.sim.adversary?.afterHandler(this);
  }

  private caught(error: unknown): void {
    const { handler } = this;
    if (error instanceof SetupError) throw error;
    if (this.process && ['onMessage', 'onTimer'].includes(handler) && !(handler in this.process))
      throw new SetupError(`The class of node ${this.id} has no ${handler} method.`);
    // On a real machine nothing runs after the crash, so what a `catch` or a `finally` makes of it is no failure.
    if (error === CRASHED || (!this.ctx && handler !== CONSTRUCTOR)) return;
    const detail = `Node ${this.id} threw in ${handler}: ${messageOf(error)}`;
    this.sim.fail({ kind: 'builtIn', name: 'noHandlerError', detail, node: this.id, error });
  }
}

function handlerOf({ kind }: NodeEvent): string {
  return kind === 'timer' ? 'onTimer' : kind === 'request' ? 'onRequest' : 'onMessage';
}

function checkProcess(process: Process<unknown>, id: number): void {
  if (typeof process.init !== 'function') throw new SetupError(`The class of node ${id} has no init method.`);
  if (process.persistent !== undefined && !Array.isArray(process.persistent)) {
    throw new SetupError(`"persistent" in the class of node ${id} must be a list of the state's field names.`);
  }
  if (process.persistent !== undefined) return;
  // A misplaced or misspelt list would lose the node's disk at every crash, which reads as a bug in the protocol.
  if ('persistent' in process.constructor)
    throw new SetupError(`"persistent" in the class of node ${id} must not be static.`);
  for (const [name, value] of Object.entries(process)) {
    if (Array.isArray(value) && typeof value[0] === 'string' && isTypoOf(name, ['persistent']))
      throw unknownName(`The class of node ${id} has a list named`, name, ['persistent']);
  }
}
