import type { Invariant } from '../src/sim/index.js';
import { audited, isSameValue, shown } from './audit.js';
import type { PaxosProposal, PaxosState } from './paxos.js';

const NAMES = ['validity', 'singleChoice', 'agreement'] as const;

/** The safety requirements of the paper's section 2.1. */
export function paxosInvariants(): Invariant<PaxosState>[] {
  return audited<PaxosState, (typeof NAMES)[number]>(NAMES, (report) => {
    const seen = new Set<object>();
    const isNew = <T extends object>(fact: T | null): fact is T => fact !== null && seen.size < seen.add(fact).size;
    const wanted: unknown[] = [];
    const tallies: { proposal: PaxosProposal; acceptors: Set<number> }[] = [];
    // The first value that a majority accepted or that a node learned.
    let first: { value: unknown; how: string } | undefined;

    function settle(name: 'singleChoice' | 'agreement', value: unknown, how: string): void {
      if (!wanted.some((each) => isSameValue(each, value))) report('validity', `${how}, which no client asked for.`);
      first ??= { value, how };
      if (!isSameValue(first.value, value)) report(name, `${first.how}. ${how}.`);
    }

    return ({ nodes }) => {
      for (const { state } of nodes) if (state && isNew(state.wanted)) wanted.push(state.wanted.value);
      for (const { id, state } of nodes) {
        if (state && isNew(state.accepted)) {
          const { ballot, value } = state.accepted;
          let tally = tallies.find(({ proposal }) => proposal.ballot === ballot && isSameValue(proposal.value, value));
          if (!tally) tallies.push((tally = { proposal: state.accepted, acceptors: new Set() }));
          if (2 * tally.acceptors.add(id).size > nodes.length) {
            settle('singleChoice', value, `A majority accepted ${shown(value)} in ballot ${ballot}`);
          }
        }
        if (state && isNew(state.decided))
          settle('agreement', state.decided.value, `Node ${id} learned ${shown(state.decided.value)}`);
      }
    };
  });
}
