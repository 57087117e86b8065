import { isUtf8 } from 'node:buffer';
import { clipped } from '../../base/words.js';
import { type Tape, bufferOf } from '../../format/tape.js';
import type { Pause } from '../replay/faults.js';
import type { Layout } from '../replay/layout.js';
import { endpointOf } from '../tape/catalogue.js';
import { isInsideCharacter } from '../tape/events.js';
import { placeOf } from './places.js';
import { type Step, type TapPlan, layoutIn } from './plan.js';

const CONTEXT_BYTES = 24;

/** The plan in words, a line for each step. */
export function storyOf({ steps }: TapPlan, tape: Tape): string[] {
  const layouts = new Map<number, Layout>();
  return steps.map((step) => {
    const { stream } = step;
    if (!layouts.has(stream)) layouts.set(stream, layoutIn(tape, steps, stream));
    const where = tape.streams.length > 1 ? `${endpointOf(tape.streams[stream]!)} (stream ${stream}): ` : '';
    const again = step.nth === undefined ? '' : `In response ${step.nth + 1} with this stream: `;
    return where + again + sentence(step, layouts.get(stream)!);
  });
}

function sentence(step: Step, layout: Layout): string {
  const event = layout.eventAt(step.at);
  const excerpt = (): string =>
    event < 0 ? '' : `: «${printable(layout.body.subarray(...layout.spanOf(event)), 90)}»`;
  const place = (): string => placeText(layout, layout.offsetOf(step.at), event);
  switch (step.kind) {
    case 'action':
      return `The user does "${step.name}" ${pauseText(step, place)}`;
    case 'hide': {
      const until = step.until && layout.offsetOf(step.until);
      const next = step.until && layout.eventAt(step.until);
      const shown =
        until === undefined
          ? 'for a moment'
          : next! < 0
            ? 'until the end'
            : `until ${'byte' in step.until! ? `byte ${until}` : `event ${next}`}`;
      return `The tab is hidden ${shown}, ${step.until ? 'from ' : ''}${pauseText(step, place)}`;
    }
    case 'rechunk': {
      if (!step.until) return `A chunk ends ${place()}`;
      const end = Math.min(layout.offsetOf(step.until), layout.body.length);
      const last = layout.eventAt({ byte: end - 1 });
      const seam = bothSides(layout, layout.eventEnds[event] ?? end, '');
      return `Events ${event} ${last === event + 1 ? 'and' : 'to'} ${last} come in one chunk: ${seam}`;
    }
    case 'lineEndings':
      return `Lines end in ${(step.to ?? 'crlf').toUpperCase()}.`;
    case 'latency':
      return `From event ${event} on, each chunk comes ${step.addMs ?? 0} ms after the last.`;
    case 'stall':
      return `The stream stalls for ${step.forMs === undefined ? 'ever' : `${step.forMs} ms`} ${place()}`;
    case 'cut':
      return `The connection is reset ${place()}`;
    case 'truncate':
      return `The stream ends early, with no error, ${place()}`;
    case 'drop':
      return `Event ${event} is lost${excerpt()}`;
    case 'duplicate':
      return `Event ${event} comes twice${excerpt()}`;
    case 'malformed':
      return `Event ${event} loses the second half of its payload${excerpt()}`;
    case 'rateLimit':
      return `The request gets a 429 with Retry-After: ${step.retryAfterS ?? 1}.`;
  }
}

function pauseText({ at, afterEnd }: Pause, place: () => string): string {
  if (!at) return afterEnd ? 'after the response has ended.' : 'before the first byte.';
  return place().replace(/^at the end\.$/, 'after the last event, with the response still open.');
}

function placeText(layout: Layout, offset: number, event: number): string {
  if (event < 0) return 'at the end.';
  const sides = bothSides(layout, offset);
  if (layout.spanOf(event)[0] === offset) return `before event ${event}: ${sides}`;
  const place = placeOf(layout, offset);
  let start = offset;
  while (start > offset - 3 && isInsideCharacter(layout.body, start)) start--;
  const [character] = layout.body.toString('utf8', start, start + 4);
  const kind = place === 'inside a character' ? `, inside "${character}"` : place === 'elsewhere' ? '' : `, ${place}`;
  return `at byte ${offset} (event ${event})${kind}: ${sides}`;
}

function bothSides({ body }: Layout, offset: number, seam = '» | «'): string {
  let [from, to] = [Math.max(0, offset - CONTEXT_BYTES), Math.min(body.length, offset + CONTEXT_BYTES)];
  for (let moved = 0; moved < 3; moved++) {
    if (from < offset && isInsideCharacter(body, from)) from++;
    if (to > offset && isInsideCharacter(body, to)) to--;
  }
  const sides = printable(body.subarray(from, offset)) + seam + printable(body.subarray(offset, to));
  return `«${from > 0 ? '…' : ''}${sides}${to < body.length ? '…' : ''}»`;
}

const ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t', '\\': '\\\\' };

/** Bytes as text. Those that are no whole character, or that a terminal would act on, are in hex. */
export function printable(data: Uint8Array, maxLength = Infinity): string {
  const bytes = bufferOf(data);
  let text = '';
  for (let at = 0; at < bytes.length && text.length <= maxLength;) {
    const length = [1, 2, 3, 4].find((each) => isUtf8(bytes.subarray(at, at + each)));
    const character = bytes.toString('utf8', at, at + (length ?? 0));
    const isPrintable = length !== undefined && !/[\p{Cc}\p{Cf}]/u.test(character);
    text += ESCAPES[character] ?? (isPrintable ? character : `\\x${bytes.toString('hex', at, at + 1)}`);
    at += isPrintable ? length : 1;
  }
  return clipped(text, maxLength);
}
