import { count } from '../format/words.js';
import { factsOf, titleOf } from './model/captions.js';
import { statesAt, usualState } from './model/comparison.js';
import { keyEvents } from './model/key-events.js';
import type { Timeline } from './model/timeline.js';
import { inlineFromChange } from './model/values.js';
import { diagram } from './picture/diagram.js';
import { HEAD_HEIGHT, laneHeads } from './picture/lanes.js';
import { Frame, ROW_HEIGHT, Rows, widthFor } from './picture/layout.js';
import { type Shape, markup, shape } from './picture/shapes.js';
import { PICTURE_STYLES } from './picture/styles.js';
import { fitted, wrapped } from './picture/text.js';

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

/** A line for each lane's state. A long one is shown from where it differs. */
function lastStates(timeline: Timeline, width: number): Section {
  const { violation, events } = timeline;
  const states = statesAt(timeline, violation?.index ?? events.length);
  const usual = usualState(timeline, states);
  if (!usual) return { height: 0, shapes: [] };
  const odd = states.find(({ fingerprint }) => fingerprint !== usual.fingerprint);
  const valueX = 160;
  const room = width - valueX - 2 * MARGIN;
  const font = { size: 11, isMono: true };
  const lines = states.flatMap(({ lane, state, fingerprint }, at) => {
    const y = 19 + (at + 1) * LINE_HEIGHT;
    const isBlamed = violation?.lanes?.includes(lane.id) ?? false;
    const name = fitted(`${isBlamed ? '✕ ' : ''}${lane.label}`, valueX - 3 * MARGIN, { size: 12, isBold: true });
    const other = fingerprint === usual.fingerprint ? odd : usual;
    const text = inlineFromChange(state, other?.state, Math.floor(room / 6.7));
    return [
      shape('text', { x: 2 * MARGIN, y, class: isBlamed ? 'bold bad' : 'bold' }, name.text),
      shape('text', { x: valueX, y, class: isBlamed ? 'mono bad' : 'mono' }, fitted(text, room, font).text),
    ];
  });
  const height = (states.length + 1) * LINE_HEIGHT + 12;
  const shapes = [
    shape('rect', { x: MARGIN, width: width - 2 * MARGIN, height, rx: 6, class: 'box' }),
    shape('text', { x: 2 * MARGIN, y: 19, class: 'faint' }, violation ? 'States at the failure' : 'States at the end'),
    ...lines,
  ];
  return { height, shapes };
}

function footer({ events }: Timeline, { shown }: Rows): Section {
  const drawable = events.filter(({ type }) => type !== 'screenshot').length;
  if (shown.length === drawable) return { height: MARGIN, shapes: [] };
  const text = `These are the ${shown.length} key events of ${count(events.length, 'event')}. timeline.html has them all.`;
  return { height: 30, shapes: [shape('text', { x: MARGIN, y: 19, class: 'small faint' }, text)] };
}
