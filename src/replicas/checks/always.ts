import { brokenInvariant } from '../../search/invariants.js';
import { briefly } from '../../viewer/state-diff.js';
import { SERVER_LANE, nameOf } from '../history/events.js';
import type { Lane } from '../history/facts.js';
import type { Check, Violation } from './check.js';

const judged = new WeakMap<Lane, { reads: number; violations: Violation[] }>();

export const always: Check = {
  stages: ['step', 'checkpoint', 'end'],
  isFinal: true,
  async *violations({ lanes }, user) {
    for (const lane of user.always ? lanes.values() : []) {
      if (lane.id === SERVER_LANE) continue;
      if (!judged.has(lane)) judged.set(lane, { reads: 0, violations: [] });
      const done = judged.get(lane)!;
      for (; done.reads < lane.reads.length; done.reads++) {
        const { state, page } = lane.reads[done.reads]!;
        const last = lane.reads[done.reads - 1];
        const previous = last?.page === page ? last.state : undefined;
        for (const entry of state === previous ? [] : Object.entries(user.always!)) {
          const broken = await brokenInvariant(Object.fromEntries([entry]), state.value, previous?.value);
          if (!broken) continue;
          const before = previous ? `\nand before that: ${briefly(previous.value, 600)}` : '';
          const detail = `${nameOf(lane.id)} showed: ${briefly(state.value, 600)}${before}`;
          done.violations.push({ check: `always:${entry[0]}`, message: broken.message, detail, lanes: [lane.id] });
        }
      }
      yield* done.violations;
    }
  },
};
