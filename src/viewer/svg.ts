import { count } from '../base/words.js';
import { factsOf, titleOf } from './model/captions.js';
import { type LaneState, statesAt } from './model/comparison.js';
import { keyEvents } from './model/key-events.js';
import type { Timeline } from './model/timeline.js';
import { inline, inlineFromChange, isRecord } from './model/values.js';
import { diagram } from './picture/diagram.js';
import { HEAD_HEIGHT, laneHeads } from './picture/lanes.js';
import { Frame, ROW_HEIGHT, Rows, widthFor } from './picture/layout.js';
import { type Shape, markup, shape } from './picture/shapes.js';
import { PICTURE_STYLES } from './picture/styles.js';
import { fitted, withBlame, wrapped } from './picture/text.js';

/** A part of the picture, drawn from its own top. */
interface Section {
  height: number;
  shapes: Shape[];
}

/** About what Playwright's HTML report shows without scaling. */
const WIDTH = 920;
const MARGIN = 14;
const LINE_HEIGHT = 18;

/** The content of timeline.svg: the run's key events as a sequence diagram. */
export function timelineSvg(timeline: Timeline): string {
  const width = widthFor(timeline, WIDTH);
  const rows = new Rows(timeline, keyEvents(timeline));
  const frame = new Frame(timeline, rows, width, rows.total * ROW_HEIGHT);
  const sections: Section[] = [
    heading(timeline, width),
    verdict(timeline, width),
    { height: HEAD_HEIGHT - 2, shapes: laneHeads(frame, () => '') },
    { height: frame.height + 6, shapes: diagram(frame) },
    lastStates(timeline, width),
    footer(timeline, rows),
  ];
  let height = 0;
  const placed = sections.map((section) => {
    const transform = `translate(0 ${Math.round(height)})`;
    height += section.height;
    return shape('g', { transform }, ...section.shapes);
  });
  height = Math.ceil(height);
  const picture = shape(
    'svg',
    { xmlns: 'http://www.w3.org/2000/svg', width, height, viewBox: `0 0 ${width} ${height}`, role: 'img' },
    shape('title', {}, titleOf(timeline)),
    shape('style', {}, PICTURE_STYLES),
    shape('rect', { width, height, class: 'paper' }),
    ...placed,
  );
  return `${markup(picture)}\n`;
}

function heading(timeline: Timeline, width: number): Section {
  const facts = fitted(factsOf(timeline), width / 3, { size: 12 });
  const title = fitted(titleOf(timeline), width - facts.width - 4 * MARGIN, { size: 16, isBold: true });
  const shapes = [
    shape('text', { x: MARGIN, y: 26, class: 'bold', 'font-size': 16 }, title.text),
    shape('text', { x: width - MARGIN, y: 26, class: 'faint', 'text-anchor': 'end' }, facts.text),
  ];
  return { height: 38, shapes };
}

function verdict({ violation, warnings }: Timeline, width: number): Section {
  const room = width - 4 * MARGIN;
  const lines = [
    ...(violation ? [fitted(`✕ ${violation.check} fails`, room, { size: 12, isBold: true }).text] : []),
    ...wrapped(violation?.message ?? '', room, { size: 12 }, 4),
    ...warnings.map((warning) => fitted(`Warning: ${warning}`, room, { size: 12 }).text),
  ];
  if (lines.length === 0) return { height: 0, shapes: [] };
  const height = lines.length * LINE_HEIGHT + 12;
  const shapes = [
    shape('rect', { x: MARGIN, width: width - 2 * MARGIN, height, rx: 6, class: 'verdict' }),
    ...lines.map((line, at) =>
      shape('text', { x: 2 * MARGIN, y: 19 + at * LINE_HEIGHT, class: at === 0 ? 'bold bad' : undefined }, line),
    ),
  ];
  return { height: height + 12, shapes };
}

function lastStates(timeline: Timeline, width: number): Section {
  const { violation, events } = timeline;
  const states = statesAt(timeline, violation?.index ?? events.length);
  if (states.length === 0) return { height: 0, shapes: [] };
  const nameFont = { size: 12, isBold: true };
  const isBlamed = ({ lane }: LaneState): boolean => violation?.lanes?.includes(lane.id) ?? false;
  const names = states.map((each) => fitted(`${isBlamed(each) ? '✕ ' : ''}${each.lane.label}`, 200, nameFont));
  const valueX = 3 * MARGIN + Math.max(...names.map((name) => name.width));
  const room = width - valueX - 2 * MARGIN;
  let y = 19;
  const lines = states.flatMap((each, at) => {
    const bad = isBlamed(each) ? ' bad' : '';
    const text = gistOf(each, states, Math.floor(room / 3.6));
    return [
      shape('text', { x: 2 * MARGIN, y: y + LINE_HEIGHT, class: `bold${bad}` }, names[at]!.text),
      ...wrapped(text, room, { size: 11, isMono: true }, 2).map((line, row) =>
        shape('text', { x: valueX, y: (y += row ? 14 : LINE_HEIGHT), class: 'mono' }, ...withBlame(timeline, line)),
      ),
    ];
  });
  const height = y + 11;
  const shapes = [
    shape('rect', { x: MARGIN, width: width - 2 * MARGIN, height, rx: 6, class: 'box' }),
    shape('text', { x: 2 * MARGIN, y: 19, class: 'faint' }, violation ? 'States at the failure' : 'States at the end'),
    ...lines,
  ];
  return { height, shapes };
}

/** A state in `maxLength` characters. Long text is shown from where it differs from another lane's. */
function gistOf({ state, fingerprint }: LaneState, all: readonly LaneState[], maxLength: number): string {
  const other = all.find((each) => each.fingerprint !== fingerprint);
  const hasFields = isRecord(state) && Object.keys(state).length > 2;
  return hasFields ? inline(state, maxLength) : inlineFromChange(state, other?.state, maxLength);
}

function footer({ events }: Timeline, { shown }: Rows): Section {
  const drawable = events.filter(({ type }) => type !== 'screenshot').length;
  if (shown.length === drawable) return { height: MARGIN, shapes: [] };
  const text = `${shown.length} of ${count(events.length, 'event')} are shown. timeline.html has them all.`;
  return { height: 30, shapes: [shape('text', { x: MARGIN, y: 19, class: 'small faint' }, text)] };
}
