import type { JSX } from 'preact';
import type { TapSettings } from '../../../tap/mirror/settings.js';
import type { FaultKind, PlacedFault } from '../../../tap/replay/faults.js';
import { run } from './link.js';

/** `event` stands for `at.event`. */
type Knob = [field: string, initial: number, before: string, after?: string];

const AT_EVENT: Knob = ['event', 5, 'at event'];
const FAULTS: Record<FaultKind, { means: string; knobs: Knob[] }> = {
  rechunk: { means: 'Same bytes, other chunks', knobs: [['size', 7, 'to', 'bytes']] },
  lineEndings: { means: 'SSE lines end in CRLF', knobs: [] },
  latency: { means: 'A wait before each chunk', knobs: [['addMs', 100, 'add', 'ms']] },
  stall: { means: 'Nothing comes for a while', knobs: [AT_EVENT, ['forMs', 3000, 'for', 'ms']] },
  cut: { means: 'The connection is reset', knobs: [AT_EVENT] },
  truncate: { means: 'A clean end, too early', knobs: [AT_EVENT] },
  drop: { means: 'An event is left out', knobs: [AT_EVENT] },
  duplicate: { means: 'An event comes twice', knobs: [AT_EVENT] },
  malformed: { means: 'An event is cut in half', knobs: [AT_EVENT] },
  rateLimit: { means: 'The answer is a 429', knobs: [['retryAfterS', 1, 'retry after', 's']] },
};
// As good as for ever, and unlike Infinity it can be stored as JSON.
const ALWAYS = 1_000_000;
// These are in every response anyway; the others are in one, unless `times` says more.
const LASTING = ['rechunk', 'lineEndings', 'latency'];
const SPEEDS = [0.25, 0.5, 1, 2, 5, 100];

export function Faults({ settings: { faults, speed } }: { settings: TapSettings }): JSX.Element {
  function replace(kind: FaultKind, fault: PlacedFault | undefined): void {
    const others = faults.filter((each) => each !== faults.find((first) => first.kind === kind));
    void run('change', { faults: fault ? [...others, fault] : others });
  }
  return (
    <section aria-label="Faults">
      <h2>Faults</h2>
      <p class="faint">In every response that the renderer gets from now on. They combine.</p>
      {(Object.keys(FAULTS) as FaultKind[]).map((kind) => {
        const { means, knobs } = FAULTS[kind];
        const fault = faults.find((each) => each.kind === kind);
        const initial = knobs.reduce((each, [field, value]) => turned(each, field, value), {
          kind,
          ...(!LASTING.includes(kind) && { times: ALWAYS }),
        } as PlacedFault);
        return (
          <div key={kind} class="fault">
            <label title={means}>
              <input type="checkbox" checked={!!fault} onChange={() => replace(kind, fault ? undefined : initial)} />{' '}
              {kind}
            </label>
            {(!fault || knobs.length === 0) && <span class="faint means">{means}</span>}
            {fault &&
              knobs.map(([field, , before, after]) => (
                <label key={field} class="knob">
                  {before}
                  <input
                    type="number"
                    min="0"
                    aria-label={`${kind} ${field}`}
                    defaultValue={readingOf(fault, field)}
                    onChange={(event) => replace(kind, turned(fault, field, event.currentTarget.valueAsNumber))}
                  />
                  {after}
                </label>
              ))}
          </div>
        );
      })}
      <label class="row">
        <span class="grow">Speed of a finished stream</span>
        <select value={speed} onChange={(event) => run('change', { speed: Number(event.currentTarget.value) })}>
          {[...new Set([...SPEEDS, speed])].map((each) => (
            <option key={each} value={each}>
              {each}×
            </option>
          ))}
        </select>
      </label>
    </section>
  );
}

function turned(fault: PlacedFault, field: string, value: number): PlacedFault {
  return field === 'event' ? { ...fault, at: { event: value } } : { ...fault, [field]: value };
}

function readingOf(fault: PlacedFault, field: string): number | undefined {
  return ({ ...fault.at, ...fault } as unknown as Record<string, number>)[field];
}
