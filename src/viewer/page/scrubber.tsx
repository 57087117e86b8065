import type { JSX } from 'preact';
import { useMemo, useRef } from 'preact/hooks';
import { timeText } from '../model/captions.js';
import { countUpTo } from '../model/states.js';
import type { Rows } from '../picture/layout.js';
import type { Timeline } from '../model/timeline.js';
import { roleColour } from '../picture/styles.js';
import { useSize } from './use-size.js';
import type { View } from './use-view.js';

const HEIGHT = 44;
const TICK_COLOURS: Record<string, string> = { action: 'action', operation: 'action', fault: 'fault', drop: 'bad' };

/** A slider over a small picture of the whole run, with a strip for each lane. */
export function Scrubber({ view }: { view: View }): JSX.Element {
  const { timeline, rows, position, cursor } = view;
  const box = useRef<HTMLDivElement>(null);
  const { width } = useSize(box);
  const picture = useMemo(() => overview(timeline, rows, width), [rows, width]);
  return (
    <div class="scrubber" ref={box}>
      <svg width={width} height={HEIGHT} aria-hidden="true">
        {picture}
      </svg>
      <input
        type="range"
        aria-label="Scrubber"
        aria-valuetext={`event ${cursor + 1}, at ${timeText(timeline.events[cursor]!.t)}`}
        min={1}
        max={Math.max(1, rows.shown.length)}
        value={position}
        onInput={(event) => view.goToPosition(event.currentTarget.valueAsNumber)}
      />
    </div>
  );
}

function overview(timeline: Timeline, { shown }: Rows, width: number): JSX.Element[] {
  const strip = HEIGHT / Math.max(1, timeline.lanes.length);
  const xOf = (index = Infinity): number =>
    Math.round(2 + (Math.max(0, countUpTo(shown, index) - 1) / Math.max(1, shown.length - 1)) * (width - 4));
  // One path for each colour, with each rectangle once: a long run has many events to a pixel.
  const paths = new Map<string, Set<string>>();
  function fill(colour: string, lane: string, left: number, right: number, share: number): void {
    const top = (timeline.lane(lane).column + (1 - share) / 2) * strip;
    paths.set(
      colour,
      (paths.get(colour) ?? new Set<string>()).add(`M${left} ${top}H${right}v${strip * share}H${left}z`),
    );
  }

  for (const { event, start, end } of timeline.spans) {
    if (event.type === 'fault') for (const lane of event.lanes) fill('fault-wash', lane, xOf(start), xOf(end), 1);
  }
  for (const { id } of timeline.lanes) fill('rule', id, 0, width, 1 / strip);
  for (const { id, phases } of timeline.lanes) {
    for (const [at, { start, role }] of phases.entries()) {
      if (role !== undefined) fill(roleColour(timeline, role), id, xOf(start), xOf(phases[at + 1]?.start), 0.45);
    }
  }
  for (const index of shown) {
    const colour = TICK_COLOURS[timeline.events[index]!.type];
    const lane = colour && timeline.lanesAt(index)[0];
    if (lane) fill(colour, lane, xOf(index) - 1, xOf(index) + 1, 0.8);
  }
  const { violation } = timeline;
  return [
    ...[...paths].map(([colour, parts]) => <path d={[...parts].join('')} style={`fill:var(--${colour})`} />),
    ...(violation ? [<path class="alarm" d={`M${xOf(violation.index)} 0v${HEIGHT}`} />] : []),
  ];
}
