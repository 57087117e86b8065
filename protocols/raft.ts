// Raft, after Figure 2 of "In Search of an Understandable Consensus Algorithm" (Ongaro and Ousterhout, 2014).
import type { Ctx, Process } from '../src/sim/index.js';

export interface RaftEntry {
  readonly term: number;
  readonly command: unknown;
}

export interface RaftState {
  role: 'follower' | 'candidate' | 'leader';
  currentTerm: number;
  votedFor: number | null;
  /** The paper counts from 1: its entry `i` is `log[i - 1]`. */
  log: RaftEntry[];
  commitIndex: number;
  lastApplied: number;
  /** The state machine: every command that was applied, in order. */
  applied: unknown[];
  leaderId: number | null;
  /** Clients' commands that wait for a leader to be known. */
  waiting: unknown[];
  votes: number[];
  nextIndex: Record<number, number>;
  matchIndex: Record<number, number>;
}

type RequestVote = { type: 'RequestVote'; term: number; lastLogIndex: number; lastLogTerm: number };
type Vote = { type: 'Vote'; term: number; voteGranted: boolean };
type AppendEntries = {
  type: 'AppendEntries';
  term: number;
  prevLogIndex: number;
  prevLogTerm: number;
  entries: RaftEntry[];
  leaderCommit: number;
};
/** `index` is the last entry that the request proved equal; on a refusal, the last that may be. */
type Appended = { type: 'Appended'; term: number; success: boolean; index: number };
type Forward = { type: 'Forward'; term: number; commands: unknown[] };
type Context = Ctx<RaftState>;

const ELECTION_TIMEOUT_MS = { min: 150, max: 300 };
const HEARTBEAT_MS = 50;
const MAX_ENTRIES_PER_APPEND = 64;

/** A request is a command. Any node takes one, and passes it to the leader. */
export class Raft implements Process<RaftState> {
  persistent: readonly (keyof RaftState)[] = ['currentTerm', 'votedFor', 'log'];

  init(ctx: Context): RaftState {
    resetElectionTimer(ctx);
    return {
      role: 'follower',
      currentTerm: 0,
      votedFor: null,
      log: [],
      commitIndex: 0,
      lastApplied: 0,
      applied: [],
      leaderId: null,
      waiting: [],
      votes: [],
      nextIndex: {},
      matchIndex: {},
    };
  }

  onTimer(ctx: Context, name: string): void {
    if (name === 'election') startElection(ctx);
    else sendHeartbeats(ctx);
  }

  onRequest(ctx: Context, command: unknown): void {
    ctx.state.waiting.push(command);
    submitWaiting(ctx);
  }

  onMessage(ctx: Context, from: number, message: RequestVote | Vote | AppendEntries | Appended | Forward): void {
    if (message.term > ctx.state.currentTerm) {
      // §5.1: in requests and in responses alike.
      Object.assign(ctx.state, { currentTerm: message.term, votedFor: null, leaderId: null });
      becomeFollower(ctx);
    }
    if (message.type === 'RequestVote') onRequestVote(ctx, from, message);
    else if (message.type === 'Vote') onVote(ctx, from, message);
    else if (message.type === 'AppendEntries') onAppendEntries(ctx, from, message);
    else if (message.type === 'Appended') onAppended(ctx, from, message);
    else ctx.state.waiting.push(...message.commands);
    submitWaiting(ctx);
  }
}

// §5.2 Leader election

function resetElectionTimer(ctx: Context): void {
  ctx.setTimer('election', ctx.randomInt(ELECTION_TIMEOUT_MS.min, ELECTION_TIMEOUT_MS.max));
}

function becomeFollower(ctx: Context): void {
  if (ctx.state.role === 'leader') {
    ctx.cancelTimer('heartbeat');
    resetElectionTimer(ctx);
  }
  ctx.state.role = 'follower';
}

function startElection(ctx: Context): void {
  const { state } = ctx;
  const term = state.currentTerm + 1;
  Object.assign(state, { role: 'candidate', currentTerm: term, votedFor: ctx.me, votes: [], leaderId: null });
  resetElectionTimer(ctx);
  ctx.broadcast({
    type: 'RequestVote',
    term,
    lastLogIndex: state.log.length,
    lastLogTerm: termAt(state, state.log.length),
  });
  countVote(ctx, ctx.me);
}

function onRequestVote(ctx: Context, from: number, { term, lastLogIndex, lastLogTerm }: RequestVote): void {
  const { state } = ctx;
  // §5.4.1: the later last term wins, and only then the longer log.
  const ourLastTerm = termAt(state, state.log.length);
  const isUpToDate = lastLogTerm === ourLastTerm ? lastLogIndex >= state.log.length : lastLogTerm > ourLastTerm;
  const voteGranted = term === state.currentTerm && (state.votedFor ?? from) === from && isUpToDate;
  if (voteGranted) {
    state.votedFor = from;
    resetElectionTimer(ctx);
  }
  ctx.send(from, { type: 'Vote', term: state.currentTerm, voteGranted });
}

function onVote(ctx: Context, from: number, { term, voteGranted }: Vote): void {
  if (ctx.state.role === 'candidate' && term === ctx.state.currentTerm && voteGranted) countVote(ctx, from);
}

function countVote(ctx: Context, voter: number): void {
  const { state } = ctx;
  if (!state.votes.includes(voter)) state.votes.push(voter);
  if (!isMajority(ctx, state.votes.length)) return;
  Object.assign(state, { role: 'leader', leaderId: ctx.me });
  for (const peer of ctx.peers) {
    state.nextIndex[peer] = state.log.length + 1;
    state.matchIndex[peer] = 0;
  }
  ctx.cancelTimer('election');
  sendHeartbeats(ctx);
  submitWaiting(ctx);
}

// §5.3 Log replication

function submitWaiting(ctx: Context): void {
  const { state } = ctx;
  if (state.waiting.length === 0 || state.leaderId === null) return;
  const commands = state.waiting.splice(0);
  if (state.role !== 'leader') return ctx.send(state.leaderId, { type: 'Forward', term: state.currentTerm, commands });
  for (const command of commands) state.log.push(Object.freeze({ term: state.currentTerm, command }));
  sendHeartbeats(ctx);
  advanceCommitIndex(ctx);
}

function sendHeartbeats(ctx: Context): void {
  ctx.setTimer('heartbeat', HEARTBEAT_MS);
  for (const peer of ctx.peers) sendEntries(ctx, peer);
}

function sendEntries(ctx: Context, peer: number): void {
  const { state } = ctx;
  const prevLogIndex = state.nextIndex[peer]! - 1;
  ctx.send(peer, {
    type: 'AppendEntries',
    term: state.currentTerm,
    prevLogIndex,
    prevLogTerm: termAt(state, prevLogIndex),
    entries: state.log.slice(prevLogIndex, prevLogIndex + MAX_ENTRIES_PER_APPEND),
    leaderCommit: state.commitIndex,
  });
}

function onAppendEntries(ctx: Context, from: number, request: AppendEntries): void {
  const { state } = ctx;
  const { prevLogIndex, prevLogTerm, entries, leaderCommit } = request;
  const reply = (success: boolean, index: number): void =>
    ctx.send(from, { type: 'Appended', term: state.currentTerm, success, index });
  if (request.term < state.currentTerm) return reply(false, state.log.length);
  becomeFollower(ctx);
  state.leaderId = from;
  resetElectionTimer(ctx);
  if (termAt(state, prevLogIndex) !== prevLogTerm) return reply(false, Math.min(prevLogIndex - 1, state.log.length));

  let index = prevLogIndex;
  for (const entry of entries) {
    // Only a conflict truncates: this request may be an old one that arrives late.
    if (termAt(state, ++index) === entry.term) continue;
    state.log.length = index - 1;
    state.log.push(Object.freeze(entry));
  }
  state.commitIndex = Math.max(state.commitIndex, Math.min(leaderCommit, index));
  applyCommitted(state);
  reply(true, index);
}

function onAppended(ctx: Context, from: number, { term, success, index }: Appended): void {
  const { state } = ctx;
  if (state.role !== 'leader' || term !== state.currentTerm) return;
  if (success) {
    state.matchIndex[from] = Math.max(state.matchIndex[from]!, index);
    state.nextIndex[from] = Math.max(state.nextIndex[from]!, index + 1);
    advanceCommitIndex(ctx);
  } else if (index + 1 < state.nextIndex[from]! && index >= state.matchIndex[from]!) {
    state.nextIndex[from] = index + 1;
    sendEntries(ctx, from);
  }
}

// §5.4.2 Committing

function advanceCommitIndex(ctx: Context): void {
  const { state } = ctx;
  // Counting replicas commits only an entry of this term (Figure 8). Earlier ones are committed with it.
  for (let index = state.log.length; index > state.commitIndex && termAt(state, index) === state.currentTerm; index--) {
    const replicas = 1 + ctx.peers.filter((peer) => state.matchIndex[peer]! >= index).length;
    if (isMajority(ctx, replicas)) state.commitIndex = index;
  }
  applyCommitted(state);
}

function applyCommitted(state: RaftState): void {
  while (state.lastApplied < state.commitIndex) state.applied.push(state.log[state.lastApplied++]!.command);
}

/** 0 before the first entry, and -1 after the last. */
function termAt({ log }: RaftState, index: number): number {
  return index === 0 ? 0 : (log[index - 1]?.term ?? -1);
}

function isMajority(ctx: Context, amount: number): boolean {
  return 2 * amount > ctx.peers.length + 1;
}
