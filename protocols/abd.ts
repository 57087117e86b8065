// The atomic register of "Sharing Memory Robustly in Message-Passing Systems" (Attiya, Bar-Noy and Dolev, 1995),
// with the usual extension to many writers: a write first asks a quorum for the highest tag.
import type { Ctx, Process } from '../src/sim/index.js';

export type AbdRequest = { type: 'read' } | { type: 'write'; value: unknown };

/** A value with its tag. Tags are ordered by `counter`, then by `writer`. */
export interface AbdVersion {
  counter: number;
  writer: number;
  value: unknown;
}

interface Running {
  request: AbdRequest;
  /** Its index in the run's history. */
  recorded: number;
  phase: 'query' | 'store';
  /** The newest version heard of, and then the one being stored. */
  version: AbdVersion;
  answered: number[];
}

export interface AbdState {
  /** This node's copy of the register, which starts as null. */
  stored: AbdVersion;
  nextId: number;
  running: Map<number, Running>;
}

type Query = { type: 'Query'; id: number };
type Answer = { type: 'Answer'; id: number; version: AbdVersion };
type Store = { type: 'Store'; id: number; version: AbdVersion };
type Stored = { type: 'Stored'; id: number };
type Context = Ctx<AbdState>;

const RESEND_MS = 100;

/** Every node holds a copy and serves clients. It records their operations in the run's history. */
export class Abd implements Process<AbdState, AbdRequest> {
  // With `nextId` lost, an answer from before a crash would count for an operation after it.
  persistent: readonly (keyof AbdState)[] = ['stored', 'nextId'];

  init(): AbdState {
    return { stored: { counter: 0, writer: 0, value: null }, nextId: 1, running: new Map() };
  }

  onRequest(ctx: Context, request: AbdRequest): void {
    if (request?.type !== 'read' && request?.type !== 'write') {
      throw new TypeError('A request to Abd is { type: "read" } or { type: "write", value }.');
    }
    const { state } = ctx;
    const id = state.nextId++;
    state.running.set(id, {
      request,
      recorded: ctx.invoke(request),
      phase: 'query',
      version: state.stored,
      answered: [],
    });
    startPhase(ctx, id);
  }

  onTimer(ctx: Context, name: string): void {
    askTheRest(ctx, Number(name));
  }

  onMessage(ctx: Context, from: number, message: Query | Answer | Store | Stored): void {
    const { state } = ctx;
    const { id } = message;
    if (message.type === 'Query') return ctx.send(from, { type: 'Answer', id, version: state.stored });
    if (message.type === 'Store') {
      state.stored = newer(state.stored, message.version);
      return ctx.send(from, { type: 'Stored', id });
    }
    const operation = state.running.get(id);
    if (operation?.phase !== (message.type === 'Answer' ? 'query' : 'store')) return;
    if (message.type === 'Answer') operation.version = newer(operation.version, message.version);
    countAnswer(ctx, id, from);
  }
}

function startPhase(ctx: Context, id: number): void {
  ctx.state.running.get(id)!.answered = [];
  askTheRest(ctx, id);
  countAnswer(ctx, id, ctx.me);
}

function askTheRest(ctx: Context, id: number): void {
  const { phase, version, answered } = ctx.state.running.get(id)!;
  ctx.setTimer(String(id), RESEND_MS);
  for (const peer of ctx.peers) {
    if (!answered.includes(peer))
      ctx.send(peer, phase === 'query' ? { type: 'Query', id } : { type: 'Store', id, version });
  }
}

function countAnswer(ctx: Context, id: number, from: number): void {
  const operation = ctx.state.running.get(id)!;
  if (!operation.answered.includes(from)) operation.answered.push(from);
  const quorum = Math.floor((ctx.peers.length + 1) / 2) + 1;
  if (operation.answered.length < quorum) return;
  if (operation.phase === 'query') store(ctx, id, operation);
  else finish(ctx, id, operation);
}

/** A write stores its value under a new tag. A read writes back what it found, so that no later read finds less. */
function store(ctx: Context, id: number, operation: Running): void {
  const { state } = ctx;
  const { request } = operation;
  if (request.type === 'write') {
    // Its own copy holds every tag that this node has made, so it never makes one twice, even across a crash.
    const counter = newer(operation.version, state.stored).counter + 1;
    operation.version = { counter, writer: ctx.me, value: request.value };
  }
  state.stored = newer(state.stored, operation.version);
  operation.phase = 'store';
  startPhase(ctx, id);
}

function finish(ctx: Context, id: number, { request, recorded, version }: Running): void {
  ctx.state.running.delete(id);
  ctx.cancelTimer(String(id));
  ctx.complete(recorded, request.type === 'read' ? version.value : undefined);
}

function newer(a: AbdVersion, b: AbdVersion): AbdVersion {
  return (b.counter - a.counter || b.writer - a.writer) > 0 ? b : a;
}
