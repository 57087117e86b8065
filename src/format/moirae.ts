import { SetupError } from '../base/errors.js';
import { listed } from '../base/words.js';
import { type Json, encode } from './codec.js';
import { validated } from './schema.js';
import type { Dialect } from './trace-reader.js';
import type { PatchOperation, TraceEventBody, TraceHeader } from './trace.js';

/** One beyond 2^53 is a string of digits. */
type Integer = number | string;

interface Header {
  seed?: Integer;
  nodes: number;
  unit?: 'ms' | 'ns';
}

type Fault =
  | { fault: 'crash'; node: number; lost?: string[] }
  | { fault: 'restart'; node: number }
  | { fault: 'partition' | 'heal'; groups: number[][] };

type Line = { t: Integer } & (
  | { kind: 'header' }
  | { kind: 'init'; node: number }
  | { kind: 'send'; from: number; to: number; msgId: Integer; msg: Json }
  | { kind: 'deliver'; msgId: Integer; dup?: boolean }
  | { kind: 'drop'; msgId: Integer; reason: string }
  | { kind: 'state'; node: number; patch: Record<string, Json> }
  | { kind: 'timer'; node: number; name: string }
  | { kind: 'log'; node: number; event: string; data?: Json }
  | ({ kind: 'fault' } & Fault)
  | { kind: 'violation'; invariant: string; detail: string }
);

const NEWEST_VERSION = 2;

export function isMoiraeHeader(value: unknown): boolean {
  return (value as { kind?: unknown } | null)?.kind === 'header';
}

/** Reads a trace of the simulator moirae as one of ours. */
export function moiraeDialect(first: unknown, where: string): Dialect {
  const { v } = first as { v?: unknown };
  if (typeof v === 'number' && v > NEWEST_VERSION) {
    throw new SetupError(
      `${where} starts a version ${v} moirae trace, and this release reads up to version ${NEWEST_VERSION}.`,
    );
  }
  const { seed, nodes, unit } = validated<Header>('moirae-trace', first, where);
  const header: TraceHeader = {
    format: 'playwright-faults/trace',
    version: 1,
    kind: 'moirae',
    ...(typeof seed === 'number' && { seed }),
    lanes: Array.from({ length: nodes }, (_, index) => ({ id: String(index + 1), label: `node ${index + 1}` })),
  };
  const ids = new Map<string, number>();
  const idOf = (name: Integer): number => ids.get(String(name)) ?? ids.set(String(name), ids.size).size - 1;
  return {
    header,
    eventsOf(value, at) {
      const line = validated<Line>('moirae-trace', value, at);
      if (line.kind === 'header') throw new SetupError(`${at} is a second header. A file holds one trace.`);
      const t = Number(line.t) / (unit === 'ns' ? 1e6 : 1);
      return translate(line, idOf).map((body) => ({ t, ...body }));
    },
  };
}

function translate(line: Line, idOf: (name: Integer) => number): TraceEventBody[] {
  switch (line.kind) {
    case 'init':
      return [{ type: 'state', lane: String(line.node), value: {} }];
    case 'send': {
      const { type } = (line.msg ?? {}) as { type?: Json };
      const label = typeof type === 'string' ? type : 'message';
      const [from, to] = [String(line.from), String(line.to)];
      return [{ type: 'send', id: idOf(line.msgId), from, to, label, data: encode(line.msg) }];
    }
    case 'deliver':
      return [{ type: 'deliver', id: idOf(line.msgId), duplicate: line.dup }];
    case 'drop':
      return [{ type: 'drop', id: idOf(line.msgId), reason: line.reason }];
    case 'state':
      return [{ type: 'patch', lane: String(line.node), patch: Object.entries(line.patch).map(fieldChange) }];
    case 'timer':
      return [{ type: 'timer', lane: String(line.node), name: line.name }];
    case 'log': {
      const data = line.data === undefined ? undefined : encode(line.data);
      return [{ type: 'log', lane: String(line.node), text: line.event, data }];
    }
    case 'fault':
      return translateFault(line, idOf);
    case 'violation':
      return [{ type: 'violation', check: line.invariant, message: line.detail }];
    default:
      return [];
  }
}

function fieldChange([field, value]: [string, Json]): PatchOperation {
  const path = `/${field.replaceAll('~', '~0').replaceAll('/', '~1')}`;
  return value === null ? { op: 'remove', path } : { op: 'add', path, value: encode(value) };
}

function translateFault(line: Fault, idOf: (name: string) => number): TraceEventBody[] {
  switch (line.fault) {
    case 'crash': {
      const lane = String(line.node);
      const text = `node ${lane} crashes${line.lost?.length ? ` and forgets ${listed(line.lost)}` : ''}`;
      return [
        { type: 'fault', id: idOf(`crash ${lane}`), fault: 'crash', lanes: [lane], text },
        { type: 'state', lane, value: {} },
      ];
    }
    case 'restart':
      return [{ type: 'heal', id: idOf(`crash ${line.node}`), text: `node ${line.node} restarts` }];
    case 'partition': {
      const groups = line.groups.map((group) => group.map(String));
      const text = `the network splits: ${groups.map((group) => group.join(', ')).join(' | ')}`;
      return [
        {
          type: 'fault',
          id: idOf(JSON.stringify(line.groups)),
          fault: 'partition',
          lanes: groups.flat(),
          text,
          groups,
        },
      ];
    }
    case 'heal':
      return [{ type: 'heal', id: idOf(JSON.stringify(line.groups)), text: 'the partition heals' }];
    default:
      return [];
  }
}
