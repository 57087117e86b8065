import { useEffect, useMemo, useState } from 'preact/hooks';
import { type Filter, EventFilter } from '../model/filter.js';
import { countUpTo } from '../model/states.js';
import type { Timeline } from '../model/timeline.js';
import { ROW_HEIGHT, Rows } from '../picture/layout.js';
import { type TraceFile, addressOf, isSameFile, linkedMoment } from './address.js';

/** What the user is looking at, and the ways to change it. */
export interface View {
  timeline: Timeline;
  rows: Rows;
  /** The index of the current event. */
  cursor: number;
  /** How many shown events are at or before the cursor. */
  position: number;
  filter: Filter;
  rowHeight: number;
  isPlaying: boolean;
  speed: number;
  /** Drops the filter if it hides that event. */
  goTo(this: void, index: number): void;
  goToPosition(this: void, position: number): void;
  step(this: void, by: number): void;
  /** To the next or previous action, fault, change of role or violation. */
  leap(this: void, way: 1 | -1): void;
  changeFilter(this: void, change: Partial<Filter>): void;
  /** The cursor stays in view. */
  clearSearch(this: void): void;
  addressOf(this: void, index: number): string;
  zoom(this: void, way: 1 | -1): void;
  togglePlay(this: void): void;
  setSpeed(this: void, speed: number): void;
}

const EVERYTHING: Filter = { keyOnly: false, search: '', hiddenKinds: [] };
const ROW_HEIGHTS = [1, 2, 4, 8, 19, ROW_HEIGHT, 34];
const LANDMARKS = new Set(['action', 'fault', 'heal', 'operation', 'violation']);
const STEP_MS = 600;
const ADDRESS_DELAY_MS = 150;

/** `file` is left out for the trace that the page came with. */
export function useView(timeline: Timeline, file: TraceFile | undefined): View {
  function linkedEvent(): number | undefined {
    const linked = linkedMoment();
    return isSameFile(linked.file, file) && linked.index in timeline.events ? linked.index : undefined;
  }
  const eventFilter = useMemo(() => new EventFilter(timeline), [timeline]);
  const [cursor, setCursor] = useState(
    () => linkedEvent() ?? timeline.violation?.index ?? eventFilter.keyEvents[0] ?? 0,
  );
  const [filter, setFilter] = useState({ ...EVERYTHING, keyOnly: eventFilter.keyEvents.includes(cursor) });
  const [rowHeight, setRowHeight] = useState(ROW_HEIGHT);
  const [isPlaying, setPlaying] = useState(false);
  const [speed, setSpeed] = useState(1);
  const rows = useMemo(() => new Rows(timeline, eventFilter.shown(filter)), [eventFilter, filter]);
  const { shown } = rows;
  const position = countUpTo(shown, cursor);
  const shownAt = (wanted: number): number | undefined => shown[Math.min(Math.max(wanted, 1), shown.length) - 1];

  function goTo(index: number): void {
    if (!rows.isShown[index]) setFilter(EVERYTHING);
    setCursor(index);
  }

  function step(by: number): void {
    // From an event that is not shown, the one before it is a step away.
    setCursor((now) => shownAt(countUpTo(shown, now) + by + Number(by < 0 && !rows.isShown[now])) ?? now);
  }

  useEffect(() => {
    const follow = (): void => goTo(linkedEvent() ?? cursor);
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  });

  useEffect(() => {
    // Browsers limit how often the address may change.
    const timer = setTimeout(() => history.replaceState(null, '', addressOf(cursor, file)), ADDRESS_DELAY_MS);
    return () => clearTimeout(timer);
  }, [cursor]);

  useEffect(() => {
    if (position >= shown.length) setPlaying(false);
    if (!isPlaying) return undefined;
    const timer = setTimeout(() => step(1), STEP_MS / speed);
    return () => clearTimeout(timer);
  }, [isPlaying, speed, rows, position]);

  return {
    timeline,
    rows,
    cursor,
    position,
    filter,
    rowHeight,
    isPlaying,
    speed,
    goTo,
    step,
    setSpeed,
    goToPosition: (wanted) => setCursor(shownAt(wanted) ?? cursor),
    leap(way) {
      const isLandmark = (index: number): boolean =>
        (index - cursor) * way > 0 && (LANDMARKS.has(timeline.events[index]!.type) || timeline.phaseAt.has(index));
      setCursor((way > 0 ? shown.find(isLandmark) : shown.findLast(isLandmark)) ?? cursor);
    },
    changeFilter: (change) => setFilter((before) => ({ ...before, ...change })),
    clearSearch: () =>
      setFilter({ ...filter, search: '', keyOnly: filter.keyOnly && eventFilter.keyEvents.includes(cursor) }),
    addressOf: (index) => addressOf(index, file),
    zoom: (way) => setRowHeight((now) => ROW_HEIGHTS[ROW_HEIGHTS.indexOf(now) + way] ?? now),
    togglePlay() {
      if (!isPlaying && position >= shown.length) setCursor(shown[0] ?? cursor);
      setPlaying(!isPlaying);
    },
  };
}
