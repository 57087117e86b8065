// The usual mistakes of each protocol, as edits to its compiled source. The shipped code has no flag for any.
import { readFileSync } from 'node:fs';
import { runInThisContext } from 'node:vm';
import { SYSTEMS } from './systems.js';

export interface Mutant {
  protocol: keyof typeof SYSTEMS;
  name: string;
  /** Pairs of old and new text. */
  edits: [string, string][];
  breaks: 'safety' | 'liveness';
  /** In place of the system's own number. */
  nodes?: number;
  /** Too slow to find in `npm test`. */
  isDeep?: boolean;
}

const of =
  (protocol: Mutant['protocol']) =>
  (name: string, edits: Mutant['edits'], more: Partial<Mutant> = {}): Mutant => ({
    protocol,
    name,
    edits,
    breaks: 'safety',
    ...more,
  });
const [raft, paxos, abd] = [of('raft'), of('paxos'), of('abd')];
const LIVENESS = { breaks: 'liveness' } as const;
const DEEP = { isDeep: true };

const STEP_DOWN = 'leaderId: null }); becomeFollower(ctx);';

export const MUTANTS: Mutant[] = [
  raft('keepsRoleOnHigherTerm', [[STEP_DOWN, 'leaderId: null });']]),
  raft('keepsRoleOnResponse', [
    [STEP_DOWN, "leaderId: null }); if (!['Vote', 'Appended'].includes(message.type)) becomeFollower(ctx);"],
  ]),
  raft('commitsOldTerm', [[' && termAt(state, index) === state.currentTerm; index--', '; index--']]),
  raft('alwaysTruncates', [['let index = prevLogIndex;', 'let index = state.log.length = prevLogIndex;']]),
  raft('votesByLength', [
    [
      'lastLogTerm === ourLastTerm ? lastLogIndex >= state.log.length : lastLogTerm > ourLastTerm',
      'lastLogIndex === state.log.length ? lastLogTerm >= ourLastTerm : lastLogIndex > state.log.length',
    ],
  ]),
  raft(
    'resetsTimerOnAnyMessage',
    [
      [
        'onMessage(ctx, from, message) {',
        "onMessage(ctx, from, message) { if (ctx.state.role !== 'leader') resetElectionTimer(ctx);",
      ],
    ],
    { ...LIVENESS, ...DEEP },
  ),
  raft('countsStaleVote', [[' && term === ctx.state.currentTerm && voteGranted', ' && voteGranted']]),
  raft('countsStaleAck', [["state.role !== 'leader' || term !== state.currentTerm", "state.role !== 'leader'"]]),
  raft('matchesOwnLog', [['Math.max(state.matchIndex[from], index)', 'state.log.length']]),
  raft('overwritesOwnLog', [
    [
      'for (const command of commands) state.log.push(',
      'for (const command of commands) state.log.splice(state.commitIndex, 1, ',
    ],
  ]),
  raft(
    'fixedTimeout',
    [['ctx.randomInt(ELECTION_TIMEOUT_MS.min, ELECTION_TIMEOUT_MS.max)', 'ELECTION_TIMEOUT_MS.min']],
    LIVENESS,
  ),
  raft('appliesOutOfOrder', [
    ['state.log[state.lastApplied++]', 'state.log[(state.lastApplied++, state.commitIndex - behind++ - 1)]'],
    ['function applyCommitted(state) {', 'function applyCommitted(state) { let behind = 0;'],
  ]),
  raft('appliesTwice', [["'votedFor', 'log']", "'votedFor', 'log', 'applied']"]]),
  raft('lowersCommitIndex', [
    ['Math.max(state.commitIndex, Math.min(leaderCommit, index))', 'Math.min(leaderCommit, index)'],
  ]),
  raft('forgetsVote', [["'currentTerm', 'votedFor',", "'currentTerm',"]]),

  paxos('proposesOwnValue', [['(state.highest ?? state.wanted)', 'state.wanted']]),
  paxos('proposesFirstReported', [['accepted.ballot > (state.highest?.ballot ?? 0)', '!state.highest']]),
  paxos('countsStalePromise', [[' || ballot !== state.ballot', '']]),
  paxos('countsDuplicatePromise', [[' || state.promisers.includes(from)', '']]),
  paxos('sharesBallots', [['round * nodes + ctx.me', 'round * nodes + 1']]),
  paxos('forgetsPromise', [["'promised', 'accepted']", "'accepted']"]]),
  paxos('forgetsAccepted', [["'promised', 'accepted']", "'promised']"]]),
  paxos('learnerMixesBallots', [['acceptors[ballot]', 'acceptors[0]']]),
  paxos(
    'refusesPromisedBallot',
    [['isRefused = ballot < state.promised', 'isRefused = ballot <= state.promised']],
    LIVENESS,
  ),

  abd('noWriteBack', [
    [
      "if (operation.phase === 'query') store(",
      "if (operation.phase === 'query' && operation.request.type === 'write') store(",
    ],
  ]),
  abd('returnsBeforeWriteBack', [
    ['const quorum = ', "const quorum = operation.phase === 'store' && operation.request.type === 'read' ? 1 : "],
  ]),
  abd('olderTagOverwrites', [['newer(state.stored, message.version)', 'message.version']]),
  abd('smallQuorum', [['Math.floor((ctx.peers.length + 1) / 2) + 1', 'Math.floor((ctx.peers.length + 1) / 2)']]),
  abd('countsDuplicates', [['if (!operation.answered.includes(from)) operation', 'operation']], { nodes: 5, ...DEEP }),
  abd('reusesIds', [["['stored', 'nextId']", "['stored']"]], DEEP),
];

export function systemOf({ protocol, name, edits, nodes, breaks }: Mutant) {
  const system = { ...SYSTEMS[protocol], ...(nodes && { nodes }) };
  // A safety mutant has to break an invariant: that it also stalls does not count.
  if (breaks === 'safety') delete system.eventually;
  let source = readFileSync(new URL(`../../dist/protocols/${protocol}.js`, import.meta.url), 'utf8')
    .replace(/^\s*\/\/.*|^export /gm, '')
    .replace(/\s+/g, ' ');
  for (const [before, after] of edits) {
    if (source.split(before).length !== 2) throw new Error(`${name}: "${before}" is not in ${protocol} exactly once.`);
    source = source.replace(before, after);
  }
  return { ...system, process: runInThisContext(`(() => { ${source}; return ${system.process.name}; })()`) };
}
