import { count } from '../../base/words.js';
import { timeText } from '../model/captions.js';
import { type Label, labelOf } from '../model/labels.js';
import { type Frame, GUTTER } from './layout.js';
import { type Shape, path, shape } from './shapes.js';
import { roleColour } from './styles.js';
import { fitted, withBlame } from './text.js';

type Pill = Label & { colour?: string };

const PILL_HEIGHT = 19;
const MAX_PILL_WIDTH = 640;
const BOLD_KINDS = new Set(['action', 'fault', 'violation']);

/** What happens on a lane, as a pill with a dot on that lane. What concerns several lanes or none is centred. */
export function marks(frame: Frame, indexes: readonly number[]): Shape[] {
  return indexes.flatMap((index) => {
    const pill = pillAt(frame, index);
    if (!pill) return [];
    const lanes = frame.timeline.lanesAt(index);
    const y = frame.y(index);
    const across = (name: string): Shape => shape('path', { d: path`M${GUTTER} ${y}H${frame.width - 8}`, class: name });
    if (pill.kind === 'violation') {
      const blamed = lanes.map((lane) => shape('circle', { cx: frame.x(lane), cy: y, r: 6, class: 'verdict alarm' }));
      return [across('alarm'), ...blamed, drawPill(frame, index, pill, undefined)];
    }
    const drawn = drawPill(frame, index, pill, lanes.length === 1 ? frame.x(lanes[0]!) : undefined);
    return lanes.length === 0 ? [across('rule'), drawn] : drawn;
  });
}

function pillAt({ timeline, hasLabels }: Frame, index: number): Pill | undefined {
  const label = labelOf(timeline, index);
  if (label?.kind === 'role') return { ...label, colour: roleColour(timeline, timeline.phaseAt.get(index)!.role) };
  return label?.kind === 'state' && !hasLabels ? undefined : label;
}

function drawPill(frame: Frame, index: number, { kind, text, colour }: Pill, laneX: number | undefined): Shape {
  const y = frame.y(index);
  const anchorX = laneX ?? middleOf(frame);
  const style = colour && `--edge:var(--${colour});--fill:color-mix(in srgb,var(--${colour}) 24%,var(--paper))`;
  const group = { class: `pill ${kind}`, style, 'data-event': index };
  if (!frame.hasLabels) {
    return shape('g', group, kind !== 'quiet' && shape('rect', { x: anchorX - 7, y: y - 2, width: 14, height: 4 }));
  }

  const isSmall = kind === 'state' || kind === 'quiet' || kind === 'role';
  const font = { size: isSmall ? 11 : 12, isMono: kind === 'state', isBold: BOLD_KINDS.has(kind) };
  const isCentred = laneX === undefined || kind === 'role';
  const padding = isCentred ? 16 : 27;
  const [roomLeft, roomRight] = [anchorX - GUTTER, frame.width - anchorX];
  const room =
    kind === 'role' ? frame.laneWidth : isCentred ? 2 * Math.min(roomLeft, roomRight) : Math.max(roomLeft, roomRight);
  const line = fitted(text, Math.min(MAX_PILL_WIDTH, room) - padding, font);
  const width = line.width + padding;
  const place = isCentred
    ? { x: anchorX - width / 2, textX: anchorX, anchor: 'middle' }
    : width > roomRight
      ? { x: anchorX + 10 - width, textX: anchorX - 8, anchor: 'end' }
      : { x: anchorX - 10, textX: anchorX + 8, anchor: 'start' };
  const textClass = font.isMono ? 'mono' : font.isBold ? 'bold' : isSmall ? 'small' : undefined;
  const rx = kind === 'state' ? 3 : PILL_HEIGHT / 2;
  return shape(
    'g',
    group,
    shape('rect', { x: place.x, y: y - PILL_HEIGHT / 2, width, height: PILL_HEIGHT, rx }),
    !isCentred && shape('circle', { cx: anchorX, cy: y, r: 3 }),
    shape(
      'text',
      { x: place.textX, y: y + 4, class: textClass, 'text-anchor': place.anchor },
      ...(kind === 'state' ? withBlame(frame.timeline, line.text) : [line.text]),
    ),
  );
}

export function omissions(frame: Frame): Shape[] {
  return (frame.hasLabels ? frame.rows.omissions : []).map(({ row, messages }) => {
    const place = { x: middleOf(frame), y: (row - frame.topRow) * frame.rowHeight + 4, 'text-anchor': 'middle' };
    return shape('text', { ...place, class: 'small faint halo' }, `· · ·  ${count(messages, 'more message')}  · · ·`);
  });
}

/** Between two lanes, where it hides neither. */
function middleOf({ timeline, laneWidth }: Frame): number {
  return GUTTER + Math.max(0.5, timeline.lanes.length >> 1) * laneWidth;
}

/** The time of each row that has a new one, where there is room. */
export function times(frame: Frame, indexes: readonly number[]): Shape[] {
  let last = { text: '', y: -Infinity };
  return indexes.flatMap((index) => {
    const next = { text: timeText(frame.timeline.events[index]!.t), y: frame.y(index) };
    if (next.text === last.text || next.y - last.y < (frame.hasLabels ? 14 : 40)) return [];
    last = next;
    return shape('text', { x: GUTTER - 10, y: next.y + 4, class: 'small faint', 'text-anchor': 'end' }, next.text);
  });
}
