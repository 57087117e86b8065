import { brokenInvariant } from '../../search/invariants.js';
import { SERVER_LANE } from '../history/events.js';
import type { Check } from './check.js';
import { statesOf } from './states.js';

export const invariant: Check = {
  stages: ['checkpoint'],
  async *violations(facts, { invariants = {} }) {
    const reads = facts.reads.filter(({ lane }) => lane !== SERVER_LANE);
    for (const entry of Object.entries(invariants)) {
      const broken = await brokenInvariant(
        Object.fromEntries([entry]),
        reads.map(({ state }) => state.value),
      );
      if (broken) yield { ...broken, detail: statesOf(reads), lanes: [] };
    }
  },
};
