import { SetupError } from '../base/errors.js';
import { clipped } from '../base/words.js';
import { checkFormat, parseJson } from './json.js';
import { isMoiraeHeader, moiraeDialect } from './moirae.js';
import { validated } from './schema.js';
import type { TraceEvent, TraceHeader } from './trace.js';

export interface Trace {
  header: TraceHeader;
  /** In the order of their time, and of known types only. */
  events: TraceEvent[];
  warnings: string[];
}

/** A trace format, once its header is read. */
export interface Dialect {
  header: TraceHeader;
  eventsOf(line: unknown, where: string): TraceEvent[];
}

export const MAX_TRACE_BYTES = 256 * 1024 * 1024;

/** Reads a trace of ours or of moirae's. It runs in the timeline's page too. `name` starts every message. */
export function parseTrace(text: string, name: string): Trace {
  const lines = text.trimEnd().split('\n');
  const headerIndex = lines.findIndex((line) => line.trim() !== '');
  if (headerIndex < 0) throw new SetupError(`${name} is empty.`);
  const dialect = dialectOf(lines[headerIndex]!.trim(), `${name}, line ${headerIndex + 1},`);
  const lanes = new Set(dialect.header.lanes.map(({ id }) => id));
  const trace: Trace = { header: dialect.header, events: [], warnings: [] };

  for (let index = headerIndex + 1; index < lines.length; index++) {
    const line = lines[index]!;
    if (line.trim() === '') continue;
    const where = `${name}, line ${index + 1},`;
    if (index === lines.length - 1 && isTorn(line)) {
      trace.warnings.push(`${where} is cut off. The timeline ends with the line before it.`);
      break;
    }
    for (const event of dialect.eventsOf(parseJson(line, where), where)) {
      const named = lanesNamedBy(event);
      const unknown = named?.find((lane) => !lanes.has(lane));
      if (unknown !== undefined) {
        throw new SetupError(
          `${where} names the lane ${JSON.stringify(clipped(unknown, 60))}, which the header lacks.`,
        );
      }
      if (named) trace.events.push(event);
    }
  }
  trace.events.sort((one, other) => one.t - other.t);
  return trace;
}

function dialectOf(line: string, where: string): Dialect {
  if (!line.startsWith('{') || line === '{') {
    throw new SetupError(
      `${where} is not a trace's header, which is a JSON object on one line. It reads ${JSON.stringify(clipped(line, 40))}.`,
    );
  }
  const first = parseJson(line, where);
  if (isMoiraeHeader(first)) return moiraeDialect(first, where);
  checkFormat(first, 'trace', 1, where);
  const header = validated<TraceHeader>('trace', first, where);
  const twice = header.lanes.find(({ id }, index) => header.lanes.findIndex((lane) => lane.id === id) < index);
  if (twice) throw new SetupError(`${where} has two lanes with the id ${JSON.stringify(twice.id)}.`);
  return {
    header,
    eventsOf(value, at) {
      const event = validated<TraceEvent & { format?: unknown }>('trace', value, at);
      if (event.format === header.format) throw new SetupError(`${at} is a second header. A file holds one trace.`);
      return [event];
    },
  };
}

/** Whether the line opens an object and never closes it. One that does close it is whole, or wrong. */
function isTorn(line: string): boolean {
  if (!line.trimStart().startsWith('{')) return false;
  let depth = 0;
  let isInString = false;
  for (let index = 0; index < line.length; index++) {
    const character = line[index];
    if (character === '"') isInString = !isInString;
    else if (isInString) index += Number(character === '\\');
    else if (character === '{') depth++;
    else if (character === '}' && --depth === 0) return false;
  }
  return true;
}

/** Undefined for an event of an unknown type. */
export function lanesNamedBy(event: TraceEvent): string[] | undefined {
  switch (event.type) {
    case 'send':
      return [event.from, event.to];
    case 'hold':
    case 'deliver':
    case 'drop':
    case 'heal':
      return [];
    case 'fault':
      return [...event.lanes, ...(event.groups?.flat() ?? [])];
    case 'violation':
      return event.lanes ?? [];
    case 'log':
      return event.lane === undefined ? [] : [event.lane];
    case 'action':
    case 'state':
    case 'patch':
    case 'timer':
    case 'screenshot':
    case 'operation':
      return [event.lane];
    default:
      return undefined;
  }
}
