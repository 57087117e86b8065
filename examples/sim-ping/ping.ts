import type { Ctx, Process } from 'playwright-faults/sim';

export interface PingState {
  round: number;
  /** The peers that have answered in this round. */
  answered: number[];
}

type PingMessage = { type: 'ping' | 'pong'; round: number };

/** Every node pings its peers, and starts a new round once all have answered. */
export class Ping implements Process<PingState> {
  persistent = ['round'] as const;

  init(ctx: Ctx<PingState>): PingState {
    ctx.setTimer('ping', ctx.randomInt(1, 20));
    return { round: 1, answered: [] };
  }

  onTimer(ctx: Ctx<PingState>): void {
    ctx.broadcast({ type: 'ping', round: ctx.state.round });
    ctx.setTimer('ping', 100);
  }

  onMessage(ctx: Ctx<PingState>, from: number, { type, round }: PingMessage): void {
    const { state } = ctx;
    if (type === 'ping') return ctx.send(from, { type: 'pong', round });
    if (round !== state.round || state.answered.includes(from)) return;
    state.answered.push(from);
    if (state.answered.length < ctx.peers.length) return;
    state.round++;
    state.answered = [];
    this.onTimer(ctx);
  }
}
