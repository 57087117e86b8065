import type { Message } from '../model/timeline.js';
import { arcs } from './arcs.js';
import { HATCH, bands, lifelines, operationBars } from './lanes.js';
import type { Frame } from './layout.js';
import { marks, omissions, times } from './marks.js';
import { type Shape, shape } from './shapes.js';

/** The sequence diagram below the lanes' heads, from back to front. */
export function diagram(frame: Frame, selected?: Message): Shape[] {
  const inView = frame.rows.between(frame.firstRow, frame.lastRow);
  return [
    shape('defs', {}, HATCH),
    shape('g', {}, ...bands(frame)),
    shape('g', {}, ...lifelines(frame), ...operationBars(frame)),
    shape('g', {}, ...arcs(frame, selected)),
    shape('g', {}, ...marks(frame, inView)),
    shape('g', {}, ...times(frame, inView), ...omissions(frame)),
  ];
}
