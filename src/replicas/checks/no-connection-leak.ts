import { JOINER_LANE, nameOf } from '../history/events.js';
import type { Facts, Lane } from '../history/facts.js';
import type { Exchange } from '../history/traffic.js';
import type { Check } from './check.js';

// One more stream may be a lazy one, or one that overlaps with its successor.
const LEAST_GROWTH = 2;

export const noConnectionLeak: Check = {
  byDefault: true,
  stages: ['end'],
  isFinal: true,
  *violations(facts) {
    for (const lane of facts.lanes.values()) {
      const streams = lane.traffic.exchanges.filter(({ isStream }) => isStream);
      for (const endpoint of new Set(streams.map((each) => each.endpoint))) {
        const growth = growthOf(facts, lane, endpoint);
        if (!growth) continue;
        yield {
          check: 'noConnectionLeak',
          message: `${nameOf(lane.id)} gains connections to ${endpoint} as it reconnects`,
          detail: `It had ${growth.first} open before its first fault, and has ${growth.last} now.`,
          lanes: [lane.id],
        };
      }
    }
  },
};

/** The streams that a page had at its first trouble, and those that it has opened since. */
export function reconnectsOf({ traffic, disturbances }: Lane): Record<'first' | 'since', Exchange[]> {
  const trouble = Math.min(
    ...[...disturbances, ...traffic.setbacks].map(({ index }) => index).filter((index) => index > traffic.pageStart),
  );
  const streams = traffic.exchanges.filter(({ isStream, began }) => isStream && began.index > traffic.pageStart);
  return {
    first: streams.filter(({ began, ended }) => began.index < trouble && (ended?.index ?? Infinity) >= trouble),
    since: streams.filter(({ began }) => began.index > trouble),
  };
}

/** An app may open a stream for each item. Then a newly opened page has as many. */
function growthOf(facts: Facts, lane: Lane, endpoint: string): Record<'first' | 'last', number> | undefined {
  const countOf = (streams: readonly Exchange[]): number => streams.filter((each) => each.endpoint === endpoint).length;
  const { first, since } = reconnectsOf(lane);
  const last = countOf(lane.traffic.streams);
  const fresh = countOf(facts.lanes.get(JOINER_LANE)?.traffic.streams ?? []);
  const hasGrown = last >= Math.max(countOf(first), fresh, 1) + LEAST_GROWTH;
  return hasGrown && countOf(since) >= LEAST_GROWTH ? { first: countOf(first), last } : undefined;
}
