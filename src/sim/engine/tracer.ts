import type { Json } from '../../format/codec.js';
import { type TraceEventBody, traceText } from '../../format/trace.js';
import { jsonText, quoted, remembered } from './json-text.js';
import type { RunFailure, Simulation } from './simulation.js';
import { snapshot } from './snapshot.js';
import { StateFollower } from './state-follower.js';
import { type LastingStep, type RequestStep, nodesOf, wordsFor } from './steps.js';
import type { Message } from './types.js';

const MAX_CHARACTERS = 128 * 1024 * 1024;
const LINES_PER_CHUNK = 256;

export function checkOf({ kind, name }: RunFailure): string {
  return kind === 'builtIn' ? name : `${kind}:${name}`;
}

/** Writes a run's trace. The frequent events are put together as text, which is twice as fast as from objects. */
export class Tracer {
  private written = '';
  private lines: string[] = [];
  private characters = 0;
  private stamp = { time: 0, text: '{"t":0,' };
  private readonly links = new Map<number, (type: string) => string>();
  private readonly followers: (StateFollower | undefined)[] = [];

  constructor(private readonly sim: Simulation) {}

  text(): string {
    const { seed, processes, until, network, steps, graceMs, eventually } = this.sim.scenario;
    const names = processes.map((process) => process.name);
    const isMixed = new Set(names).size > 1;
    const lanes = names.map((name, index) => ({
      id: String(index + 1),
      label: `node ${index + 1}${isMixed && name ? ` (${name})` : ''}`,
    }));
    const liveness = eventually && graceMs < Infinity ? { graceMs } : {};
    const setup = { seed, nodes: processes.length, until, network, steps, ...liveness } as unknown as Json;
    return traceText({ kind: 'sim', seed, lanes, setup }, []) + this.withOperations(this.written + this.joinedLines());
  }

  /** In a failed run, each invocation becomes an operation, which the timeline draws as a bar. Its end is known only now. */
  private withOperations(events: string): string {
    const { failure, world } = this.sim;
    if (!failure || world.history.length === 0) return events;
    const unplaceable = /^Operation #(\d+) .* cannot be placed/.exec(failure.detail)?.[1];
    return events.replace(
      /(?<=^\{"t":[^,]+,)"type":"log","lane":"\d+","text":"invoke #(\d+)"[^\n]*/gm,
      (line, index: string) => {
        const operation = world.history[Number(index)];
        if (!operation) return line;
        const { node, input, output, end } = operation;
        const values = [input, ...(output === undefined ? [] : [output])].map((value) => jsonText(snapshot(value)));
        const text = `#${index} ${values.join(' → ')}`;
        const body = {
          type: 'operation',
          lane: String(node),
          text,
          end,
          unplaceable: index === unplaceable || undefined,
        };
        return JSON.stringify(body).slice(1);
      },
    );
  }

  send(id: number, from: number, to: number, message: Message): void {
    const link = from * (this.sim.hosts.length + 1) + to;
    let middleFor = this.links.get(link);
    if (!middleFor) {
      middleFor = remembered((type) => [`,"from":"${from}","to":"${to}"`, `"label":${quoted(type)}`, '"data":'].join());
      this.links.set(link, middleFor);
    }
    const data = '$type' in message ? jsonText(snapshot(message)) : jsonText(message as Json, snapshot);
    this.write(`"type":"send","id":${id}${middleFor(message.type)}${data}}`);
  }

  deliver(id: number, isDuplicate: boolean): void {
    this.write(`"type":"deliver","id":${id}${isDuplicate ? ',"duplicate":true}' : '}'}`);
  }

  timer(node: number, name: string): void {
    this.write(`"type":"timer","lane":"${node}","name":${quoted(String(name))}}`);
  }

  /** The whole state at a start or a crash, and otherwise what has changed. */
  state(node: number, state: unknown): void {
    const follower = this.followers[node];
    if (follower && state !== null) {
      const patch = follower.patchTo(state);
      if (patch !== '') this.write(`"type":"patch","lane":"${node}","patch":[${patch}]}`);
      return;
    }
    const value = snapshot(state);
    this.followers[node] = state === null ? undefined : new StateFollower(value);
    this.event({ type: 'state', lane: String(node), value });
  }

  hold(id: number): void {
    this.event({ type: 'hold', id });
  }

  drop(id: number, reason: string): void {
    this.event({ type: 'drop', id, reason });
  }

  log(node: number, text: string, data: unknown): void {
    this.event({
      type: 'log',
      lane: String(node),
      text: String(text),
      data: data === undefined ? data : snapshot(data),
    });
  }

  request(step: RequestStep, isLost: boolean): void {
    const text = `${wordsFor(step)}${isLost ? ', but is down' : ''}`;
    this.event({ type: 'action', lane: String(step.node), text, data: step.request.value });
  }

  fault(id: number, step: LastingStep, suffix = ''): void {
    const groups = 'groups' in step ? step.groups.map((group) => group.map(String)) : undefined;
    const lanes = [...new Set(nodesOf(step))].map(String);
    this.event({ type: 'fault', id, fault: step.kind, lanes, text: wordsFor(step) + suffix, groups });
  }

  heal(id: number): void {
    this.event({ type: 'heal', id });
  }

  violation(failure: RunFailure): void {
    const lanes = failure.node === undefined ? undefined : [String(failure.node)];
    // Even a trace that was cut ends with its violation.
    this.characters = 0;
    this.event({ type: 'violation', check: checkOf(failure), message: failure.detail, lanes });
  }

  private joinedLines(): string {
    return this.lines.length === 0 ? '' : `${this.lines.join('\n')}\n`;
  }

  private event(body: TraceEventBody): void {
    this.write(JSON.stringify(body).slice(1));
  }

  /** `rest` is an event's text after its time. */
  private write(rest: string): void {
    if (this.characters > MAX_CHARACTERS) return;
    const { time } = this.sim;
    if (time !== this.stamp.time) this.stamp = { time, text: `{"t":${time},` };
    if (this.lines.push(this.stamp.text + rest) < LINES_PER_CHUNK) return;
    // Joining early frees the many small strings while they are still cheap to collect.
    const chunk = this.joinedLines();
    this.written += chunk;
    this.lines = [];
    if (this.characters + chunk.length > MAX_CHARACTERS) {
      const text = `The trace ends here, at its limit of ${MAX_CHARACTERS} characters. The run goes on.`;
      this.event({ type: 'log', level: 'error', text });
    }
    this.characters += chunk.length;
  }
}
