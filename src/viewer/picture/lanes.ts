import { sideText } from '../model/captions.js';
import type { EventOf, Span, TimelineLane } from '../model/timeline.js';
import { type Frame, GUTTER } from './layout.js';
import { type Shape, path, shape } from './shapes.js';
import { roleColour } from './styles.js';
import { fitted } from './text.js';

export const HEAD_HEIGHT = 38;
/** These take a lane out altogether, so their bands are hatched. */
const DOWN_FAULTS = new Set(['crash', 'offline', 'freeze', 'serverRestart']);

export const HATCH = shape(
  'pattern',
  { id: 'hatch', width: 8, height: 8, patternUnits: 'userSpaceOnUse', patternTransform: 'rotate(45)' },
  shape('path', { d: 'M4 0V8', class: 'hatch' }),
);

/** Each lane's name, with a line of `noteOn` it below. */
export function laneHeads(frame: Frame, noteOn: (lane: TimelineLane) => string): Shape[] {
  const width = Math.min(frame.laneWidth - 8, 190);
  return frame.timeline.lanes.map((lane) => {
    const x = frame.x(lane.id);
    const note = noteOn(lane);
    const centred = { x, 'text-anchor': 'middle' };
    const name = fitted(lane.label, width - 8, { size: 12, isBold: true }).text;
    return shape(
      'g',
      { class: 'lane-head' },
      shape('rect', { x: x - width / 2, y: 2, width, height: HEAD_HEIGHT - 4, rx: 6, class: 'box' }),
      shape('text', { ...centred, y: note ? 16 : 23, class: 'bold' }, name),
      note !== '' &&
        shape('text', { ...centred, y: 30, class: 'small faint' }, fitted(note, width - 8, { size: 11 }).text),
    );
  });
}

/** A line down each lane, as thick as a bar and in its colour where the lane has a role. */
export function lifelines(frame: Frame): Shape[] {
  return frame.timeline.lanes.flatMap(({ id, phases }) => {
    const stretch = (top: number, bottom: number): string =>
      path`M${frame.x(id)} ${frame.clamped(top)}V${frame.clamped(bottom)}`;
    const coloured = phases.flatMap(({ start, role }, position) => {
      const end = phases[position + 1]?.start;
      if (role === undefined || !frame.isInView(start, end) || frame.y(start) === frame.y(end)) return [];
      const style = `stroke:var(--${roleColour(frame.timeline, role)});stroke-width:6`;
      return shape('path', { d: stretch(frame.y(start), frame.y(end)), style });
    });
    return [
      shape('path', {
        d: stretch(frame.y(undefined), -frame.topRow * frame.rowHeight),
        class: 'rule',
        'stroke-width': 2,
      }),
      ...coloured,
    ];
  });
}

/** Faults that last, as bands. They stay when their events are filtered out, since they explain the rest. */
export function bands(frame: Frame): Shape[] {
  return frame.timeline.spans.flatMap((span) =>
    span.event.type === 'fault' && frame.isInView(span.start, span.end) && frame.y(span.start) < frame.y(span.end)
      ? band(frame, span, span.event)
      : [],
  );
}

function band(frame: Frame, { start, end }: Span, { fault, lanes, groups }: EventOf<'fault'>): Shape {
  const y = frame.clamped(frame.y(start));
  const height = frame.clamped(frame.y(end)) - y;
  const area = (x: number, width: number): Shape =>
    shape('rect', { x, y, width, height, rx: 5, class: DOWN_FAULTS.has(fault) ? 'band down' : 'band' });
  const whole = area(GUTTER, frame.width - GUTTER - 8);
  if (!groups?.length) {
    const width = Math.min(frame.laneWidth * 0.5, 84);
    const areas = lanes.map((lane) => area(frame.x(lane) - width / 2, width));
    return shape('g', { 'data-fault': fault }, ...(areas.length > 0 ? areas : [whole]));
  }

  const sides = frame.timeline.lanes.map(({ id }) => groups.findIndex((group) => group.includes(id)));
  const marks = frame.timeline.lanes.flatMap(({ id, column }) => {
    const side = sides[column]!;
    const wall = path`M${frame.x(id) - frame.laneWidth / 2} ${y}v${height}`;
    const hasWall = column > 0 && side !== sides[column - 1];
    // Lanes of one side need not be neighbours, so each is named.
    const hasName = side >= 0 && frame.hasLabels && height > frame.rowHeight;
    const name = { x: frame.x(id) - 8, y: y + 22, class: 'small side', 'text-anchor': 'end' };
    return [hasWall && shape('path', { d: wall, class: 'wall' }), hasName && shape('text', name, sideText(side))];
  });
  return shape('g', { 'data-fault': fault }, whole, ...marks);
}

/** The operations of a history, as bars. Those that overlap on a lane stand side by side. */
export function operationBars(frame: Frame): Shape[] {
  const busyUntil = new Map<string, number[]>();
  return frame.timeline.spans.flatMap(({ event, start, end }) => {
    if (event.type !== 'operation' || !frame.rows.isShown[start] || !frame.isInView(start, end)) return [];
    const slots = busyUntil.get(event.lane) ?? [];
    const free = slots.findIndex((until) => until < start);
    const slot = free < 0 ? slots.length : free;
    slots[slot] = end ?? Infinity;
    busyUntil.set(event.lane, slots);
    const y = frame.clamped(frame.y(start));
    const height = Math.max(2, frame.clamped(frame.y(end)) - y);
    const name = `bar${event.unplaceable ? ' unplaceable' : ''}${end === undefined ? ' pending' : ''}`;
    const x = frame.x(event.lane) - 7 - (slot % 4) * 10;
    return shape('rect', { x, y, width: 14, height, rx: 3, class: name, 'data-event': start });
  });
}
