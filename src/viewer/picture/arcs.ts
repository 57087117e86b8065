import { messageLabelOf } from '../model/labels.js';
import { countUpTo } from '../model/states.js';
import { type Message, isLost } from '../model/timeline.js';
import { type Frame, GUTTER } from './layout.js';
import { type Shape, path, shape } from './shapes.js';
import { fitted, withBlame } from './text.js';

const MAX_PASSING = 200;
const WAITING_SLOTS = 6;
const CLEARANCE = 4;

/** The messages in view. Of those that only pass through it, the latest. */
export function arcs(frame: Frame, selected?: Message): Shape[] {
  const { rows, timeline } = frame;
  const inView = timeline.messages.filter(
    ({ sentAt, heldAt, ends }) =>
      rows.isShown[sentAt] && frame.isInView(sentAt, ends.at(-1) ?? (heldAt === undefined ? sentAt : undefined)),
  );
  const isPassing = ({ sentAt, ends }: Message): boolean =>
    ![sentAt, ...ends].some((index) => frame.isInView(index, index));
  const drawn = [...inView.filter(isPassing).slice(-MAX_PASSING), ...inView.filter((message) => !isPassing(message))];
  return drawn.map((message) => arc(frame, message, message === selected));
}

function arc(frame: Frame, message: Message, isSelected: boolean): Shape {
  const { send, sentAt, heldAt, ends } = message;
  const { events } = frame.timeline;
  const isToSelf = send.from === send.to;
  const way = isToSelf || frame.x(send.to) > frame.x(send.from) ? 1 : -1;
  const [fromX, toX] = [frame.x(send.from) + way * CLEARANCE, frame.x(send.to) - (isToSelf ? -1 : way) * CLEARANCE];
  const parts: Shape[] = [];
  const line = (d: string, name?: string): number => parts.push(shape('path', { d, class: name }));
  const label = (text: string, x: number, y: number, side: number): void => {
    if (!frame.hasLabels) return;
    const room = side > 0 ? frame.width - x - 4 : x - GUTTER;
    const attributes = { x, y, class: 'small halo', 'text-anchor': side > 0 ? undefined : 'end' };
    parts.push(
      shape('text', attributes, ...withBlame(frame.timeline, fitted(text, Math.min(room, 440), { size: 11 }).text)),
    );
  };

  // A message that is held or lost gets part of the way: to the last gap before its receiver.
  const slot = heldAt === undefined ? 0 : (Math.abs(send.id) % WAITING_SLOTS) * Math.min(7, frame.laneWidth / 24);
  const stopsBefore = frame.x(laneBehindWall(frame, message) ?? send.to);
  const stopX = isToSelf ? fromX + 24 + slot : stopsBefore - way * (frame.laneWidth / 2 - slot);
  const start = { x: fromX, y: frame.y(sentAt) };
  const halfRow = frame.rowHeight / 2;
  if (heldAt !== undefined) {
    const lastEnd = ends.at(-1);
    const waitsUntil = frame.y(lastEnd) - (lastEnd !== undefined && events[lastEnd]!.type === 'drop' ? 0 : halfRow);
    line(path`M${fromX} ${start.y}H${stopX - way * 6}q${way * 6} 0 ${way * 6} ${Math.min(6, halfRow)}`);
    line(path`M${stopX} ${frame.clamped(start.y + 6)}V${frame.clamped(waitsUntil)}`, 'wait');
  } else if (ends.length === 0) {
    line(path`M${fromX} ${start.y}H${stopX}m${way * 3} 0h${way * 3}m${way * 3} 0h${way * 3}`);
  }

  for (const end of ends) {
    const event = events[end]!;
    const y = frame.y(end);
    if (event.type === 'drop') {
      const size = Math.min(4.5, frame.rowHeight / 2 + 1);
      if (heldAt === undefined) line(curve(start, { x: stopX, y }));
      line(path`M${stopX - size} ${y - size}l${2 * size} ${2 * size}m0 ${-2 * size}l${-2 * size} ${2 * size}`, 'cross');
      label(messageLabelOf(frame.timeline, end), stopX + way * 10, y + 4, way);
      continue;
    }
    if (heldAt !== undefined) line(path`M${stopX} ${y - halfRow}Q${stopX} ${y} ${toX} ${y}`);
    else if (isToSelf)
      line(path`M${fromX} ${start.y - 2}C${fromX + 36} ${start.y - 2} ${toX + 36} ${y + 4} ${toX} ${y}`);
    else line(curve(start, { x: toX, y }));
    const back = (isToSelf ? 1 : -way) * (frame.hasLabels ? 8 : 4);
    line(path`M${toX} ${y}l${back} ${back * 0.45}v${-back * 0.9}z`, 'head');
    if (event.type === 'deliver' && event.duplicate)
      label(messageLabelOf(frame.timeline, end), toX + way * 12, y + 4, way);
  }

  const isTwice = ends.filter((end) => events[end]!.type === 'deliver').length > 1;
  if (!frame.rows.continuesBroadcast(countUpTo(frame.rows.shown, sentAt) - 1)) {
    label(messageLabelOf(frame.timeline, sentAt), fromX + way * 6, start.y - 4, way);
  }
  const fate = isLost(frame.timeline, message) ? 'lost' : heldAt !== undefined ? 'held' : isTwice ? 'twice' : 'plain';
  return shape('g', { class: `arc ${fate}${isSelected ? ' selected' : ''}`, 'data-event': sentAt }, ...parts);
}

/** The first lane on the way that a partition keeps a lost message from. */
function laneBehindWall({ timeline }: Frame, { send, ends }: Message): string | undefined {
  const droppedAt = ends.find((end) => timeline.events[end]!.type === 'drop');
  if (droppedAt === undefined) return undefined;
  for (const { event, start, end = Infinity } of timeline.spans) {
    if (event.type !== 'fault' || start > droppedAt || end < droppedAt) continue;
    const side = event.groups?.find((group) => group.includes(send.from));
    if (!side || side.includes(send.to)) continue;
    const [from, to] = [timeline.lane(send.from).column, timeline.lane(send.to).column];
    const onTheWay = from < to ? timeline.lanes.slice(from, to) : timeline.lanes.slice(to, from).reverse();
    return onTheWay.find(({ id }) => !side.includes(id))?.id;
  }
  return undefined;
}

function curve(from: { x: number; y: number }, to: { x: number; y: number }): string {
  const [leaves, arrives] = [from.x + (to.x - from.x) * 0.6, from.x + (to.x - from.x) * 0.5];
  return path`M${from.x} ${from.y}C${leaves} ${from.y} ${arrives} ${to.y} ${to.x} ${to.y}`;
}
