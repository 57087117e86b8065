import type { Invariant, World } from '../src/sim/index.js';
import { type Report, audited, isSameValue, shown } from './audit.js';
import type { RaftEntry, RaftState } from './raft.js';

const NAMES = [
  'electionSafety',
  'leaderAppendOnly',
  'logMatching',
  'leaderCompleteness',
  'stateMachineSafety',
  'commitIsDurable',
  'commitIndexGrows',
] as const;

/** The five properties of the paper's Figure 3, and two on what "committed" means. */
export function raftInvariants(): Invariant<RaftState>[] {
  return audited<RaftState, (typeof NAMES)[number]>(NAMES, (report) => {
    const auditor = new Auditor(report);
    return (world) => auditor.audit(world);
  });
}

/** What was last seen of one life of a node, so that only what is new needs checking. */
class Seen {
  readonly log: RaftEntry[] = [];
  commitIndex = 0;
  applied = 0;
  /** The term that it led, or 0. */
  led = 0;
  /** How many committed entries were looked for in its log during that term. */
  complete = 0;
}

// A step compares about so many old entries. A longer log is read in full only now and then.
const ENTRIES_PER_STEP = 8;

class Auditor {
  private readonly seen: (Seen | undefined)[] = [];
  private readonly leaders = new Map<number, number>();
  /** For each index, and each term that an entry there ever had: its command, and the term of the entry before. */
  private readonly written: Map<number, { command: unknown; before: number }>[] = [];
  private readonly committed: { entry: RaftEntry; inTerm: number }[] = [];

  constructor(private readonly report: Report<(typeof NAMES)[number]>) {}

  audit(world: World<RaftState>): void {
    for (const { id, state } of world.nodes) {
      if (!state) {
        this.seen[id] = undefined;
        continue;
      }
      const seen = (this.seen[id] ??= new Seen());
      const changedFrom = firstChange(state.log, seen.log, world.step);
      if (changedFrom < Math.max(state.log.length, seen.log.length)) this.auditLog(id, state, seen, changedFrom);
      if (state.commitIndex !== seen.commitIndex) this.auditCommit(id, state, seen, world);
      if (state.applied.length !== seen.applied) this.auditApplied(id, state, seen);
      if (state.role === 'leader') this.auditLeader(id, state, seen);
      else seen.led = 0;
    }
  }

  private auditLog(id: number, { log, role, currentTerm }: RaftState, seen: Seen, from: number): void {
    const lost = seen.log.splice(from).findIndex((entry, offset) => !isSameEntry(entry, log[from + offset]));
    if (lost >= 0 && role === 'leader' && seen.led === currentTerm) {
      this.report(
        'leaderAppendOnly',
        `Node ${id} changed its entry ${from + lost + 1} while it led term ${currentTerm}.`,
      );
    }
    if (lost >= 0 && from + lost < seen.commitIndex) {
      this.report('commitIsDurable', `Node ${id} lost entry ${from + lost + 1}, which it knew to be committed.`);
    }
    for (let index = from; index < log.length; index++) {
      const { term, command } = log[index]!;
      const before = log[index - 1]?.term ?? 0;
      const first = (this.written[index] ??= new Map()).get(term);
      if (!first) this.written[index]!.set(term, { command, before });
      else if (first.before !== before || !isSameValue(first.command, command)) {
        this.report(
          'logMatching',
          `Node ${id} and another have an entry ${index + 1} of term ${term}, but differ up to it.`,
        );
      }
      seen.log.push(log[index]!);
    }
  }

  private auditCommit(id: number, state: RaftState, seen: Seen, { nodes }: World<RaftState>): void {
    if (state.commitIndex < seen.commitIndex) {
      this.report(
        'commitIndexGrows',
        `Node ${id} lowered its commitIndex from ${seen.commitIndex} to ${state.commitIndex}.`,
      );
    }
    for (let index = seen.commitIndex; index < state.commitIndex; index++) {
      const entry = state.log[index];
      if (!entry)
        return this.report('commitIsDurable', `Node ${id} committed entry ${index + 1}, which it does not have.`);
      if (index < this.committed.length) {
        if (isSameEntry(entry, this.committed[index]!.entry)) continue;
        return this.report(
          'stateMachineSafety',
          `Node ${id} committed another entry ${index + 1} than a node before it.`,
        );
      }
      this.committed.push({ entry, inTerm: state.currentTerm });
      // The disk of a node that is down cannot be seen, so it gets the benefit of the doubt.
      const holders = nodes.filter((node) => node.crashed || isSameEntry(entry, node.state.log[index])).length;
      if (2 * holders > nodes.length) continue;
      this.report(
        'commitIsDurable',
        `Node ${id} committed entry ${index + 1}, which at most ${holders} of ${nodes.length} nodes have.`,
      );
    }
    seen.commitIndex = state.commitIndex;
  }

  private auditApplied(id: number, { applied }: RaftState, seen: Seen): void {
    for (; seen.applied < applied.length; seen.applied++) {
      const due = this.committed[seen.applied]?.entry;
      if (due && isSameValue(due.command, applied[seen.applied])) continue;
      const truth = due ? `the committed one is ${shown(due.command)}` : 'none is committed there';
      this.report(
        'stateMachineSafety',
        `Node ${id} applied ${shown(applied[seen.applied])} as command ${seen.applied + 1}, but ${truth}.`,
      );
    }
  }

  private auditLeader(id: number, { log, currentTerm }: RaftState, seen: Seen): void {
    if (seen.led !== currentTerm) {
      const rival = this.leaders.get(currentTerm) ?? id;
      if (rival !== id) this.report('electionSafety', `Nodes ${rival} and ${id} both led term ${currentTerm}.`);
      this.leaders.set(currentTerm, id);
      seen.led = currentTerm;
      seen.complete = 0;
    }
    for (; seen.complete < this.committed.length; seen.complete++) {
      const { entry, inTerm } = this.committed[seen.complete]!;
      if (inTerm >= currentTerm || isSameEntry(entry, log[seen.complete])) continue;
      this.report(
        'leaderCompleteness',
        `Node ${id} leads term ${currentTerm} without entry ${seen.complete + 1} (of term ${entry.term}), which was committed in term ${inTerm}.`,
      );
    }
  }
}

function firstChange(log: RaftEntry[], seen: RaftEntry[], step: number): number {
  const common = Math.min(log.length, seen.length);
  let index = 0;
  if (common > ENTRIES_PER_STEP && step % Math.ceil(common / ENTRIES_PER_STEP) !== 0) {
    for (index = common; index > 0 && log[index - 1] !== seen[index - 1];) index--;
  } else {
    while (index < common && log[index] === seen[index]) index++;
  }
  return index;
}

function isSameEntry(entry: RaftEntry, other: RaftEntry | undefined): boolean {
  return entry.term === other?.term && isSameValue(entry.command, other.command);
}
