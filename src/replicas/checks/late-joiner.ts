import { JOINER_LANE } from '../history/events.js';
import type { Check } from './check.js';
import { divergence, majorityOf } from './states.js';

export const lateJoiner: Check = {
  byDefault: true,
  stages: ['checkpoint'],
  *violations(facts) {
    const others = facts.readsWithoutJoiner;
    const joiner = facts.reads.find(({ lane }) => lane === JOINER_LANE);
    if (!joiner || others.length === 0 || others.some(({ state }) => state.text === joiner.state.text)) return;
    const violation = divergence(facts, 'lateJoiner', majorityOf(others), [joiner]);
    if (violation) yield violation;
  },
};
