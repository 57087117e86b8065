import type { Json } from '../../format/codec.js';
import type { Lane } from '../../format/trace.js';
import { isCrashed } from './captions.js';
import type { Timeline } from './timeline.js';
import { isRecord } from './values.js';

export interface LaneState {
  lane: Lane;
  state: Json;
  /** Equal for equal states, whatever the order of their keys. */
  fingerprint: string;
}

/** Stands in for a lane where a violation says what the state should be. */
export const EXPECTED: Lane = { id: '\0', label: 'expected' };

/** The state of each lane that has one, once the event at `index` has happened. */
export function statesAt(timeline: Timeline, index: number): LaneState[] {
  const { lanes, violation } = timeline;
  const stateOf = (lane: Lane, state: Json | undefined): LaneState | [] =>
    state === undefined ? [] : { lane, state, fingerprint: JSON.stringify(state, withSortedKeys) };
  return [
    ...lanes.map((lane) => stateOf(lane, isCrashed(timeline, lane, index) ? undefined : lane.states.at(index))),
    stateOf(EXPECTED, index === violation?.index ? violation.expected : undefined),
  ].flat();
}

function withSortedKeys(_key: string, value: Json): Json {
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1)));
}

/** The state to compare the others with: the expected one, or the most common among the lanes that are not at fault. */
export function usualState({ violation }: Timeline, states: readonly LaneState[]): LaneState | undefined {
  const support = ({ lane, fingerprint }: LaneState): number =>
    states.filter((other) => other.fingerprint === fingerprint).length -
    (violation?.lanes?.includes(lane.id) ? states.length : 0);
  return (
    states.find(({ lane }) => lane === EXPECTED) ?? states.toSorted((one, other) => support(other) - support(one))[0]
  );
}
