import type { Json } from '../../format/codec.js';
import type { Timeline, TimelineLane } from './timeline.js';
import { isRecord } from './values.js';

export interface LaneState {
  lane: TimelineLane;
  state: Json;
  /** Equal for equal states, whatever the order of their keys. */
  fingerprint: string;
}

/** The state of each lane that has one, once the event at `index` has happened. */
export function statesAt({ lanes }: Timeline, index: number): LaneState[] {
  return lanes.flatMap((lane) => {
    const state = lane.states.at(index);
    return state === undefined ? [] : { lane, state, fingerprint: JSON.stringify(state, withSortedKeys) };
  });
}

function withSortedKeys(_key: string, value: Json): Json {
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1)));
}

/** The state to compare the others with: the most common among the lanes that are not at fault. */
export function usualState({ violation }: Timeline, states: readonly LaneState[]): LaneState | undefined {
  const support = ({ lane, fingerprint }: LaneState): number =>
    states.filter((other) => other.fingerprint === fingerprint).length -
    (violation?.lanes?.includes(lane.id) ? states.length : 0);
  return states.toSorted((one, other) => support(other) - support(one))[0];
}
