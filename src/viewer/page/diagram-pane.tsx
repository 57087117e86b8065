import { type ComponentChild, type JSX, h } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { statusOf } from '../model/captions.js';
import { diagram } from '../picture/diagram.js';
import { HEAD_HEIGHT, laneHeads } from '../picture/lanes.js';
import { Frame, widthFor } from '../picture/layout.js';
import type { Shape } from '../picture/shapes.js';
import { useSize } from './use-size.js';
import type { View } from './use-view.js';

/** Browsers cannot scroll an element much taller than this, so past it a pixel of scrolling moves further. */
const MAX_SCROLL = 8_000_000;
const EDGE = 40;

function rendered(node: Shape | string): ComponentChild {
  return typeof node === 'string' ? node : h(node.tag, node.attributes, ...node.children.map(rendered));
}

/** The sequence diagram. Only the part in view is drawn, so the length of the trace does not matter. */
export function DiagramPane({ view }: { view: View }): JSX.Element {
  const { timeline, rows, cursor, rowHeight } = view;
  const pane = useRef<HTMLDivElement>(null);
  const size = useSize(pane);
  const [, redraw] = useState(0);
  const width = widthFor(timeline, size.width);
  const height = Math.max(0, size.height - HEAD_HEIGHT);
  const maxTop = Math.max(0, rows.total * rowHeight + 8 - height);
  const stretch = Math.max(1, maxTop / MAX_SCROLL);

  // Worked out while rendering, so that a move of the cursor is drawn once.
  const place = useRef({ top: 0, scrollTop: 0, causes: [] as unknown[] }).current;
  const causes = [cursor, rows, rowHeight, height];
  if (causes.some((cause, at) => cause !== place.causes[at])) {
    const cursorY = rows.of[cursor]! * rowHeight;
    const isInView = cursorY > place.top + EDGE && cursorY < place.top + height - EDGE;
    place.top = Math.min(Math.max(isInView ? place.top : cursorY - height / 2, 0), maxTop);
    place.causes = causes;
  }
  useLayoutEffect(() => {
    pane.current!.scrollTop = place.top / stretch;
    place.scrollTop = pane.current!.scrollTop;
  }, causes);

  function onScroll(): void {
    const { scrollTop } = pane.current!;
    if (scrollTop === place.scrollTop) return;
    Object.assign(place, { scrollTop, top: scrollTop * stretch });
    redraw((times) => times + 1);
  }

  function onClick({ target, currentTarget, clientY }: MouseEvent): void {
    const named = (target as Element).closest('[data-event]')?.getAttribute('data-event');
    const y = clientY - (currentTarget as Element).getBoundingClientRect().top;
    view.goTo(named ? Number(named) : (rows.nearest((place.top + y) / rowHeight) ?? cursor));
  }

  const frame = new Frame(timeline, rows, width, height, rowHeight, place.top / rowHeight);
  const cursorHeight = Math.max(rowHeight, 4);
  const cursorY = frame.clamped(frame.y(cursor));
  return (
    <div class="pane" ref={pane} onScroll={onScroll} tabIndex={0} role="group" aria-label="Sequence diagram">
      <div style={{ width: `${width}px`, height: `${size.height + maxTop / stretch}px` }}>
        <div class="in-view">
          <svg width={width} height={HEAD_HEIGHT}>
            {laneHeads(frame, (lane) => statusOf(timeline, lane, cursor)).map(rendered)}
          </svg>
          <svg width={width} height={height} onClick={onClick}>
            <rect class="cursor" x={0} y={cursorY - cursorHeight / 2} width={width} height={cursorHeight} />
            <path class="pointer" d={`M0 ${cursorY - 6}l8 6l-8 6z`} />
            {diagram(frame, timeline.messageAt[cursor]).map(rendered)}
            {rows.shown.length === 0 && (
              <text x={width / 2} y={60} text-anchor="middle" class="halo">
                No event matches.
              </text>
            )}
          </svg>
        </div>
      </div>
    </div>
  );
}
