import { countUpTo } from '../model/states.js';
import type { Timeline } from '../model/timeline.js';

export const GUTTER = 72;
export const ROW_HEIGHT = 25;
/** Below this height of a row, text would overlap and is left out. */
const MIN_LABELLED_ROW = 17;
const ARRIVAL_ROWS = 0.4;
const MIN_OMISSION = 4;
const MAX_OMISSIONS = 4;

/** Where each event is down the picture, in rows. Events are spaced by their order, since bursts would hide in time. */
export class Rows {
  /** The row of every event. One that is not shown has that of the last one that is. */
  readonly of: Float64Array;
  readonly isShown: Uint8Array;
  /** Rows that stand for messages which are not shown. */
  readonly omissions: { row: number; messages: number }[] = [];
  readonly total: number;
  private readonly ofShown: Float64Array;

  constructor(
    private readonly timeline: Timeline,
    readonly shown: readonly number[],
  ) {
    this.of = new Float64Array(timeline.events.length);
    this.isShown = new Uint8Array(timeline.events.length);
    this.ofShown = new Float64Array(shown.length);
    const omitted = omissionsIn(timeline, shown);
    let row = 0;
    for (const [position, index] of shown.entries()) {
      if (omitted.has(index)) this.omissions.push({ row: ++row, messages: omitted.get(index)! });
      row += omitted.has(index) ? 1 : this.gapBefore(position);
      this.isShown[index] = 1;
      this.ofShown[position] = row;
      this.of.fill(row, index, shown[position + 1]);
    }
    this.total = row + 1;
  }

  /** The shown events from row `first` to row `last`. */
  between(first: number, last: number): number[] {
    return this.shown.slice(countUpTo(this.ofShown, first), countUpTo(this.ofShown, last));
  }

  /** The first event of the row nearest to `row`. */
  nearest(row: number): number | undefined {
    const next = countUpTo(this.ofShown, row);
    const [above = -Infinity, below = Infinity] = [this.ofShown[next - 1], this.ofShown[next]];
    return this.shown[row - above > below - row ? next : countUpTo(this.ofShown, above - ARRIVAL_ROWS / 2)];
  }

  /** Whether this send is a later part of a broadcast, which has one row and one label. */
  continuesBroadcast(position: number): boolean {
    const [event, before] = [position, position - 1].map((at) => this.timeline.events[this.shown[at] ?? -1]);
    if (event?.type !== 'send' || before?.type !== 'send') return false;
    return event.t === before.t && event.from === before.from && event.label === before.label && event.to !== before.to;
  }

  /** Lanes that enter the same phase one after another share a row. */
  private joinsPhases(position: number): boolean {
    const [phase, before] = [position, position - 1].map((at) => this.timeline.phaseAt.get(this.shown[at] ?? -1));
    return phase?.role !== undefined && phase.role === before?.role && phase.term === before.term;
  }

  private gapBefore(position: number): number {
    const index = this.shown[position]!;
    const { type } = this.timeline.events[index]!;
    const message = this.timeline.messageAt[index];
    if (type === 'hold' || this.continuesBroadcast(position)) return 0;
    if (this.joinsPhases(position)) return 0;
    // The names of a partition's sides stand below its start.
    const before = this.timeline.events[this.shown[position - 1] ?? -1];
    if (before?.type === 'fault' && before.groups) return 1.5;
    // A message's label stands above its arrow, and needs room below a pill.
    if (type === 'send' && before && !this.timeline.messageAt[this.shown[position - 1]!]) return 1.2;
    if (!message || type === 'send' || message.heldAt !== undefined) return 1;
    if (this.shown[position - 1] === message.sentAt && !this.continuesBroadcast(position - 1)) return 0;
    if (type === 'drop') return 1;
    // An arrowhead needs more room below a pill than below another arrow.
    return this.timeline.messageAt[this.shown[position - 1] ?? -1] ? ARRIVAL_ROWS : ARRIVAL_ROWS * 1.6;
  }
}

/** How many messages are left out before a shown event. A few long gaps are worth a row each; many would be clutter. */
function omissionsIn({ events }: Timeline, shown: readonly number[]): Map<number, number> {
  const omitted = new Map<number, number>();
  for (const [position, index] of shown.entries()) {
    let messages = 0;
    for (let hidden = (shown[position - 1] ?? index) + 1; hidden < index; hidden++) {
      if (events[hidden]!.type === 'send') messages++;
    }
    if (messages >= MIN_OMISSION) omitted.set(index, messages);
  }
  return omitted.size <= MAX_OMISSIONS ? omitted : new Map();
}

/** The part of the picture that is drawn, in pixels. */
export class Frame {
  readonly laneWidth: number;
  readonly hasLabels: boolean;
  /** The rows in view, with a margin for what hangs over. */
  readonly firstRow: number;
  readonly lastRow: number;

  constructor(
    readonly timeline: Timeline,
    readonly rows: Rows,
    readonly width: number,
    readonly height: number,
    readonly rowHeight = ROW_HEIGHT,
    readonly topRow = 0,
  ) {
    this.laneWidth = (width - GUTTER - 8) / Math.max(1, timeline.lanes.length);
    this.hasLabels = rowHeight >= MIN_LABELLED_ROW;
    this.firstRow = topRow - 2;
    this.lastRow = topRow + height / rowHeight + 2;
  }

  x(lane: string): number {
    return GUTTER + (this.timeline.lane(lane).column + 0.5) * this.laneWidth;
  }

  /** With no event, the end of the run. */
  y(index: number | undefined): number {
    return (this.rowOf(index) - this.topRow) * this.rowHeight;
  }

  /** For straight lines, which are slow to draw when they are dashed and far longer than the view. */
  clamped(y: number): number {
    return Math.min(Math.max(y, -40), this.height + 40);
  }

  isInView(start: number, end: number | undefined): boolean {
    return this.rowOf(start) <= this.lastRow && this.rowOf(end) >= this.firstRow;
  }

  private rowOf(index: number | undefined): number {
    return index === undefined ? this.rows.total : this.rows.of[index]!;
  }
}

/** The least width that leaves each lane room for its name. */
export function widthFor({ lanes }: Timeline, wanted: number): number {
  return Math.max(wanted, GUTTER + 8 + lanes.length * 96);
}
