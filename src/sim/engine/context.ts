import { SetupError } from '../../base/errors.js';
import { copyOf } from './copy.js';
import { CRASHED } from './handler-ends.js';
import type { Host } from './host.js';
import { fraction } from './random.js';
import type { Simulation } from './simulation.js';
import type { Ctx, Message } from './types.js';

/** A function of `ctx` was called while no handler was running. */
export class LateUseError extends SetupError {}

/**
 * The context of one life of a node. Its functions need no `this`, do nothing once that life is over, and throw
 * outside a handler. Any handler will do, so a library's callback may keep the `ctx` of an earlier one.
 */
export function contextFor(sim: Simulation, host: Host): Ctx<unknown> {
  const peers = sim.hosts.map(({ id }) => id).filter((id) => id !== host.id);
  function refuse(name: string): never {
    const error = new LateUseError(
      `Node ${host.id} called ctx.${name} after its last handler, ${host.handler}, had returned. Work that is left to a promise, a real timer or a callback from outside is no part of the simulation. Do it within a handler, or put it off with ctx.setTimer.`,
    );
    sim.scenario.onLateUse?.(error);
    throw error;
  }
  const isAlive = (name: string): boolean => (sim.runningOn === 0 ? refuse(name) : host.ctx === ctx);
  const random = (name: string): number =>
    sim.runningOn === 0 ? refuse(name) : fraction(host.randomKeys.next(sim.time));
  const ctx: Ctx<unknown> = {
    me: host.id,
    peers: [...peers],
    state: undefined,
    // A check may ask for the time too, through a getter of the state.
    now: () => (sim.isOver ? refuse('now') : sim.time + host.skewMs),
    random: () => random('random'),
    randomInt(min, max) {
      if (!Number.isInteger(min) || !Number.isInteger(max) || min > max) {
        throw new RangeError(`randomInt needs two whole numbers in order, but got ${min} and ${max}.`);
      }
      return min + Math.floor(random('randomInt') * (max - min + 1));
    },
    send(to, message) {
      if (isAlive('send')) sim.network.send(host, to, message as Message);
    },
    broadcast(message) {
      if (!isAlive('broadcast')) return;
      for (const peer of peers) if (host.ctx === ctx) sim.network.send(host, peer, message as Message);
    },
    setTimer(name, ms) {
      if (!Number.isFinite(ms) || ms < 0) throw new RangeError(`The timer "${name}" cannot be set to ${ms} ms.`);
      if (isAlive('setTimer')) host.timers.set(name, sim.time + ms);
    },
    cancelTimer(name) {
      if (isAlive('cancelTimer')) host.timers.cancel(name);
    },
    log(event, data) {
      if (sim.isOver) refuse('log');
      if (host.ctx === ctx) sim.tracer?.log(host.id, event, data);
    },
    crash() {
      if (isAlive('crash')) sim.script.crashItself(host);
      throw CRASHED;
    },
    invoke(input) {
      if (!isAlive('invoke')) throw CRASHED;
      const operation = sim.world.history.push({ node: host.id, input: copyOf(input, 'input'), start: sim.time }) - 1;
      sim.tracer?.log(host.id, `invoke #${operation}`, input);
      return operation;
    },
    complete(operation, output) {
      if (!isAlive('complete')) return;
      const recorded = sim.world.history[operation];
      if (!recorded || recorded.end !== undefined) throw new RangeError(`Operation ${operation} is not pending.`);
      recorded.output = copyOf(output, 'output');
      recorded.end = sim.time;
      sim.tracer?.log(host.id, `complete #${operation}`, output);
    },
  };
  return ctx;
}
