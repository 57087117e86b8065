// Single-decree Paxos, after section 2 of "Paxos Made Simple" (Lamport, 2001). Every node plays all three roles.
import type { Ctx, Process } from '../src/sim/index.js';

export interface PaxosProposal {
  ballot: number;
  value: unknown;
}

export interface PaxosState {
  /** Proposer: the first value that a client asked this node for. */
  wanted: { value: unknown } | null;
  /** Proposer: its latest ballot, who has promised it, and the highest proposal that they reported. */
  ballot: number;
  promisers: number[];
  highest: PaxosProposal | null;
  isPreparing: boolean;
  /** Acceptor. */
  promised: number;
  accepted: PaxosProposal | null;
  /** Learner: who has accepted each ballot, and the value that it knows to be chosen. */
  acceptors: Record<number, number[]>;
  decided: { value: unknown } | null;
}

type Prepare = { type: 'Prepare'; ballot: number };
type Promised = { type: 'Promise'; ballot: number; accepted: PaxosProposal | null };
type Accept = { type: 'Accept'; ballot: number; value: unknown };
type Accepted = { type: 'Accepted'; ballot: number; value: unknown };
type Refusal = { type: 'Refusal'; promised: number };
type Context = Ctx<PaxosState>;

// §2.4: random waits let one proposer get through.
const RETRY_MS = { min: 100, max: 300 };

/** A request is a value to propose. */
export class Paxos implements Process<PaxosState> {
  persistent: readonly (keyof PaxosState)[] = ['wanted', 'ballot', 'promised', 'accepted'];

  init(): PaxosState {
    return {
      wanted: null,
      ballot: 0,
      promisers: [],
      highest: null,
      isPreparing: false,
      promised: 0,
      accepted: null,
      acceptors: {},
      decided: null,
    };
  }

  onRestart(ctx: Context): void {
    prepare(ctx);
  }

  onRequest(ctx: Context, value: unknown): void {
    if (ctx.state.wanted) return;
    ctx.state.wanted = { value };
    prepare(ctx);
  }

  onTimer(ctx: Context): void {
    prepare(ctx);
  }

  onMessage(ctx: Context, from: number, message: Prepare | Promised | Accept | Accepted | Refusal): void {
    if (message.type === 'Prepare') onPrepare(ctx, from, message);
    else if (message.type === 'Promise') onPromise(ctx, from, message);
    else if (message.type === 'Accept') onAccept(ctx, from, message);
    else if (message.type === 'Accepted') onAccepted(ctx, from, message);
    else onRefusal(ctx, message);
  }
}

// §2.2 Phase 1a

function prepare(ctx: Context): void {
  const { state } = ctx;
  if (!state.wanted || state.decided) return;
  const nodes = ctx.peers.length + 1;
  const round = Math.ceil(Math.max(state.ballot, state.promised) / nodes);
  // No two nodes share a ballot.
  const ballot = round * nodes + ctx.me;
  Object.assign(state, { ballot, promisers: [], highest: null, isPreparing: true });
  ctx.setTimer('retry', ctx.randomInt(RETRY_MS.min, RETRY_MS.max));
  sendToAll(ctx, { type: 'Prepare', ballot });
}

/** Gives up this ballot, and makes sure that the next is high enough. */
function onRefusal({ state }: Context, { promised }: Refusal): void {
  if (promised > state.ballot) Object.assign(state, { ballot: promised, isPreparing: false });
}

// §2.2 Phase 1b

function onPrepare(ctx: Context, from: number, { ballot }: Prepare): void {
  const { state } = ctx;
  if (ballot < state.promised) return ctx.send(from, { type: 'Refusal', promised: state.promised });
  state.promised = ballot;
  ctx.send(from, { type: 'Promise', ballot, accepted: state.accepted });
}

// §2.2 Phase 2a

function onPromise(ctx: Context, from: number, { ballot, accepted }: Promised): void {
  const { state } = ctx;
  if (!state.isPreparing || ballot !== state.ballot || state.promisers.includes(from)) return;
  state.promisers.push(from);
  if (accepted && accepted.ballot > (state.highest?.ballot ?? 0)) state.highest = accepted;
  if (!isMajority(ctx, state.promisers)) return;
  state.isPreparing = false;
  sendToAll(ctx, { type: 'Accept', ballot: state.ballot, value: (state.highest ?? state.wanted!).value });
}

// §2.2 Phase 2b

function onAccept(ctx: Context, from: number, { ballot, value }: Accept): void {
  const { state } = ctx;
  const isRefused = ballot < state.promised;
  if (isRefused) return ctx.send(from, { type: 'Refusal', promised: state.promised });
  state.promised = ballot;
  state.accepted = { ballot, value };
  sendToAll(ctx, { type: 'Accepted', ballot, value });
}

// §2.3 Learning a chosen value

function onAccepted(ctx: Context, from: number, { ballot, value }: Accepted): void {
  const acceptors = (ctx.state.acceptors[ballot] ??= []);
  if (!acceptors.includes(from)) acceptors.push(from);
  if (isMajority(ctx, acceptors)) ctx.state.decided ??= { value };
}

function sendToAll(ctx: Context, message: Prepare | Accept | Accepted): void {
  ctx.send(ctx.me, message);
  ctx.broadcast(message);
}

function isMajority(ctx: Context, nodes: number[]): boolean {
  return 2 * nodes.length > ctx.peers.length + 1;
}
