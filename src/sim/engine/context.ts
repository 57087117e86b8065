import { copyOf } from './copy.js';
import { CRASHED, type Host } from './host.js';
import { fraction } from './random.js';
import type { Simulation } from './simulation.js';
import type { Ctx, Message } from './types.js';

/** The context of one life of a node. Its functions need no `this`, and do nothing once that life is over. */
export function contextFor(sim: Simulation, host: Host): Ctx<unknown> {
  const peers = sim.hosts.map(({ id }) => id).filter((id) => id !== host.id);
  const random = (): number => fraction(host.randomKeys.next(sim.time));
  const ctx: Ctx<unknown> = {
    me: host.id,
    peers: [...peers],
    state: undefined,
    now: () => sim.time + host.skewMs,
    random,
    randomInt(min, max) {
      if (!Number.isInteger(min) || !Number.isInteger(max) || min > max) {
        throw new RangeError(`randomInt needs two whole numbers in order, but got ${min} and ${max}.`);
      }
      return min + Math.floor(random() * (max - min + 1));
    },
    send(to, message) {
      if (host.ctx === ctx) sim.network.send(host, to, message as Message);
    },
    broadcast(message) {
      for (const peer of peers) if (host.ctx === ctx) sim.network.send(host, peer, message as Message);
    },
    setTimer(name, ms) {
      if (!Number.isFinite(ms) || ms < 0) throw new RangeError(`The timer "${name}" cannot be set to ${ms} ms.`);
      if (host.ctx === ctx) host.timers.set(name, sim.time + ms);
    },
    cancelTimer(name) {
      if (host.ctx === ctx) host.timers.cancel(name);
    },
    log(event, data) {
      if (host.ctx === ctx) sim.tracer?.log(host.id, event, data);
    },
    crash() {
      if (host.ctx === ctx) sim.script.crashItself(host);
      throw CRASHED;
    },
    invoke(input) {
      if (host.ctx !== ctx) throw CRASHED;
      const operation = sim.world.history.push({ node: host.id, input: copyOf(input, 'input'), start: sim.time }) - 1;
      sim.tracer?.log(host.id, `invoke #${operation}`, input);
      return operation;
    },
    complete(operation, output) {
      if (host.ctx !== ctx) return;
      const recorded = sim.world.history[operation];
      if (!recorded || recorded.end !== undefined) throw new RangeError(`Operation ${operation} is not pending.`);
      recorded.output = copyOf(output, 'output');
      recorded.end = sim.time;
      sim.tracer?.log(host.id, `complete #${operation}`, output);
    },
  };
  return ctx;
}
