import type { TapeChunk, TapeStream } from '../../format/tape.js';
import { isInsideCharacter } from '../tape/events.js';
import { type Pause, type PlacedFault, type Position, isPause, lasts } from './faults.js';
import { Layout } from './layout.js';

/** One thing to do between a response's head and its end: send a chunk, await the client's, or fire a fault. */
export type Cue = TapeChunk | FaultCue;

export interface FaultCue<Fault = PlacedFault> {
  ms: number;
  fault: Fault;
  /** It is at the fault's `until`. */
  isEnd?: boolean;
}

/** A place on the stream at which a fault has a cue. */
type Mark = Omit<FaultCue, 'ms'> & { at?: Position };

export function isPauseCue(cue: Cue | undefined): cue is FaultCue<Pause> {
  return !!cue && 'fault' in cue && isPause(cue.fault);
}

type Range = [start: number, end: number];

/**
 * What a stream becomes under faults. Positions are on the tape, so no fault moves another.
 * While the stream is not yet `whole`, this gives only cues that its later chunks cannot change.
 * A response that resumes leaves out what comes before `firstEvent`.
 */
export function cuesOf(
  stream: TapeStream,
  faults: readonly PlacedFault[],
  isWhole: boolean,
  firstEvent = 0,
): readonly Cue[] {
  if (faults.length === 0 && firstEvent === 0) return stream.chunks;
  const layout = Layout.under(stream, faults);
  if (stream.kind === 'websocket') return messageCues(layout, faults, isWhole);
  return bodyCues(layout, faults, isWhole, layout.offsetOf({ event: firstEvent }));
}

function bodyCues(layout: Layout, faults: readonly PlacedFault[], isWhole: boolean, firstByte: number): Cue[] {
  const { body, chunks, chunkEnds, eventEnds, stream } = layout;
  const boundaries = new Set(chunkEnds);
  const marks: (Mark & { offset: number })[] = [];
  const removed: Range[] = [];
  const copies: Range[] = [];
  let settled = body.length;

  const isRanged = (fault: PlacedFault): boolean =>
    fault.kind === 'rechunk' && (fault.size !== undefined || fault.until !== undefined || !fault.at);
  // Ranges go first, so that they do not undo a single cut inside them.
  for (const mark of marksOf([...faults.filter(isRanged), ...faults.filter((each) => !isRanged(each))])) {
    const { fault } = mark;
    let offset = layout.offsetOf(mark.at);
    if (fault.kind === 'drop' || fault.kind === 'duplicate' || fault.kind === 'malformed') {
      const event = layout.eventAt(fault.at);
      // The last event of a growing stream may be unfinished.
      if (!isWhole && (event < 0 || event === eventEnds.length - 1)) settled = Math.min(settled, eventEnds.at(-2) ?? 0);
      if (event < 0) continue;
      const span = layout.spanOf(event);
      if (span[0] < firstByte) continue;
      offset = fault.kind === 'duplicate' ? span[1] : span[0];
      if (fault.kind === 'duplicate') copies.push(span);
      else removed.push(fault.kind === 'drop' ? span : secondHalf(layout, span));
      if (fault.kind === 'duplicate') boundaries.add(offset);
    } else if (fault.kind === 'lineEndings') {
      if (layout.framing !== 'sse') continue;
    } else if (offset <= body.length) {
      boundaries.add(offset);
      if (fault.kind === 'rechunk' && isRanged(fault)) {
        const until = fault.until ? layout.offsetOf(fault.until) : Infinity;
        const [end, size] = [
          Math.max(offset, Math.min(until, body.length)),
          fault.size ?? (fault.until ? Infinity : 1),
        ];
        for (const each of boundaries) if (each > offset && each < end) boundaries.delete(each);
        for (let each = offset; each < end; each += size) boundaries.add(each);
        boundaries.add(end);
        if (!isWhole && until >= end) settled = Math.min(settled, end - ((end - offset) % size));
      }
    }
    if (offset <= body.length && (offset >= firstByte || lasts(fault))) marks.push({ ...mark, offset });
  }

  const cues: Cue[] = [];
  marks.sort((one, other) => one.offset - other.offset).reverse();
  function markUpTo(offset: number): void {
    while (marks.length > 0 && marks.at(-1)!.offset <= offset) {
      cues.push(faultCue(marks.pop()!, cues.at(-1)?.ms ?? stream.headersMs));
    }
  }

  let [start, chunk] = [firstByte, 0];
  for (const end of Float64Array.from(boundaries).sort()) {
    if (end <= start) continue;
    if (end > settled) break;
    markUpTo(end - 1);
    while (chunkEnds[chunk]! < end) chunk++;
    const ms = chunks[chunk]!.ms;
    const data = without(body, [start, end], removed);
    if (data.length > 0) cues.push({ ms, data });
    for (const span of copies) if (span[1] === end) cues.push({ ms, data: without(body, span, removed) });
    start = end;
  }
  if (isWhole) markUpTo(body.length);
  return cues;
}

/** A WebSocket message arrives whole or not at all, so a fault acts on the message that holds its place. */
function messageCues(layout: Layout, faults: readonly PlacedFault[], isWhole: boolean): Cue[] {
  const { stream, chunks } = layout;
  const applicable = faults.filter(({ kind }) => kind !== 'rechunk' && kind !== 'lineEndings');
  const placed = marksOf(applicable).map((each) => ({ ...each, event: layout.eventAt(each.at) }));
  const cues: Cue[] = [];
  const mark = (each: Mark): number => cues.push(faultCue(each, cues.at(-1)?.ms ?? stream.headersMs));
  let event = 0;
  for (const message of stream.chunks) {
    if (message.from) {
      cues.push(message);
      continue;
    }
    const here = placed.filter((each) => each.event === event);
    const has = (kind: string): boolean => here.some(({ fault }) => fault.kind === kind);
    here.forEach(mark);
    const span = layout.spanOf(event++);
    const sent = has('malformed')
      ? { ...message, data: without(layout.body, span, [secondHalf(layout, span)]) }
      : message;
    if (!has('drop')) cues.push(...(has('duplicate') ? [sent, sent] : [sent]));
  }
  for (const each of placed) {
    const isAtEnd = each.event < 0 && layout.offsetOf(each.at) < Infinity && event === chunks.length;
    if (isWhole && isAtEnd && (isPause(each.fault) || ['cut', 'truncate', 'stall'].includes(each.fault.kind)))
      mark(each);
  }
  return cues;
}

/** A pause with no `at` comes before the head or after the end, so it has no place among the chunks. */
function marksOf(faults: readonly PlacedFault[]): Mark[] {
  return faults.flatMap((fault) => [
    ...(isPause(fault) && !fault.at ? [] : [{ fault, at: fault.at }]),
    ...(fault.kind === 'hide' && fault.until ? [{ fault, at: fault.until, isEnd: true }] : []),
  ]);
}

function faultCue({ fault, at, isEnd }: Mark, msBefore: number): Cue {
  return { ms: at && 'ms' in at ? Math.max(at.ms, msBefore) : msBefore, fault, ...(isEnd && { isEnd }) };
}

/** The second half of an event's payload. What ends the event stays, so that its neighbours are unharmed. */
function secondHalf({ body, framing }: Layout, [start, end]: Range): Range {
  let [from, to] = [start, end];
  if (framing !== 'chunks') {
    const text = body.toString('latin1', start, end);
    const payload = [...text.matchAll(/(?<=^data: ?)[^ \r\n].*/gm)].at(-1) ?? /.+/.exec(text);
    from = start + (payload?.index ?? 0);
    to = from + (payload?.[0].length ?? 0);
  }
  let middle = Math.floor((from + to) / 2);
  while (middle > from && isInsideCharacter(body, middle)) middle--;
  return [middle, to];
}

function without(body: Buffer, [start, end]: Range, removed: Range[]): Buffer {
  const overlapping = removed.filter(([from, to]) => from < end && to > start);
  const bytes = body.subarray(start, end);
  if (overlapping.length === 0) return bytes;
  const isKept = (offset: number): boolean => !overlapping.some(([from, to]) => offset >= from && offset < to);
  return Buffer.from(bytes.filter((_, index) => isKept(start + index)));
}
