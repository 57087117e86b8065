import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { TapSettings } from '../../../tap/mirror/settings.js';
import type { PlacedFault, StreamFault } from '../../../tap/replay/faults.js';
import { run, showError } from './link.js';

type FaultKind = StreamFault['kind'];

/** A number of a fault, with the words around its box. The field `event` stands for `at.event`. */
type NumberField = [field: string, initial: number, before: string, after?: string, least?: number];

const MAX_NUMBER = 1_000_000_000;
const AT_EVENT: NumberField = ['event', 5, 'at event'];
const FAULTS: Record<FaultKind, { means: string; numbers: NumberField[] }> = {
  rechunk: { means: 'Same bytes, other chunks', numbers: [['size', 7, 'to', 'bytes', 1]] },
  lineEndings: { means: 'SSE lines end in CRLF', numbers: [] },
  latency: { means: 'A wait before each chunk', numbers: [['addMs', 100, 'add', 'ms']] },
  stall: { means: 'Nothing comes for a while', numbers: [AT_EVENT, ['forMs', 3000, 'for', 'ms']] },
  cut: { means: 'The connection is reset', numbers: [AT_EVENT] },
  truncate: { means: 'A clean end, too early', numbers: [AT_EVENT] },
  drop: { means: 'An event is left out', numbers: [AT_EVENT] },
  duplicate: { means: 'An event comes twice', numbers: [AT_EVENT] },
  malformed: { means: 'An event is cut in half', numbers: [AT_EVENT] },
  rateLimit: { means: 'The answer is a 429', numbers: [['retryAfterS', 1, 'retry after', 's']] },
};
// As good as for ever, and unlike Infinity it can be stored as JSON.
const ALWAYS = 1_000_000;
// These are in every response anyway; the others are in one, unless `times` says more.
const LASTING = ['rechunk', 'lineEndings', 'latency'];
const SPEEDS = [0.25, 0.5, 1, 2, 5, 100];

export function Faults({ settings: { faults, speed } }: { settings: TapSettings }): JSX.Element {
  // A change that is made before the last one has come back must not undo it.
  const unanswered = useRef<PlacedFault[]>(undefined);
  async function change(kind: FaultKind, changed: (fault?: PlacedFault) => PlacedFault | undefined): Promise<void> {
    const current = unanswered.current ?? faults;
    const old = current.find((each) => each.kind === kind);
    const sent = [...current.filter((each) => each !== old), changed(old)].filter((each) => each !== undefined);
    unanswered.current = sent;
    await run('change', { faults: sent });
    if (unanswered.current === sent) unanswered.current = undefined;
  }
  return (
    <section aria-label="Faults">
      <h2>Faults</h2>
      <p class="faint">In every response that the renderer gets from now on. They combine.</p>
      {(Object.keys(FAULTS) as FaultKind[]).map((kind) => {
        const { means, numbers } = FAULTS[kind];
        const fault = faults.find((each) => each.kind === kind);
        const initial = numbers.reduce((each, [field, value]) => withNumber(each, field, value), {
          kind,
          ...(!LASTING.includes(kind) && { times: ALWAYS }),
        } as PlacedFault);
        return (
          <div key={kind} class="fault">
            <label title={means}>
              <input
                type="checkbox"
                checked={!!fault}
                onChange={() => change(kind, (old) => (old ? undefined : initial))}
              />{' '}
              {kind}
            </label>
            {(!fault || numbers.length === 0) && <span class="faint means">{means}</span>}
            {fault &&
              numbers.map((number) => (
                <NumberBox
                  key={number[0]}
                  fault={fault}
                  number={number}
                  onValue={(value) => change(kind, (old) => old && withNumber(old, number[0], value))}
                />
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

/** A number takes effect as it is typed. Once the box is left, it shows the one that is in force. */
function NumberBox({
  fault,
  number,
  onValue,
}: {
  fault: PlacedFault;
  number: NumberField;
  onValue: (value: number) => Promise<void>;
}): JSX.Element {
  const [field, , before, after, least = 0] = number;
  const box = useRef<HTMLInputElement>(null);
  const inForce = numberOf(fault, field);
  const showInForce = (): void => void (box.current!.value = String(inForce ?? ''));
  useEffect(() => {
    if (document.activeElement !== box.current) showInForce();
  });
  function onDone(): void {
    if (box.current!.validity.valid) return;
    const stays = inForce === undefined ? '' : ` It stays at ${inForce}.`;
    showError(`${fault.kind} needs a whole number from ${least} up.${stays}`);
    showInForce();
  }
  return (
    <label class="knob">
      {before}
      <input
        ref={box}
        type="number"
        required
        min={least}
        max={MAX_NUMBER}
        aria-label={`${fault.kind} ${field}`}
        onInput={({ currentTarget }) => currentTarget.validity.valid && onValue(currentTarget.valueAsNumber)}
        onChange={onDone}
      />
      {after}
    </label>
  );
}

function withNumber(fault: PlacedFault, field: string, value: number): PlacedFault {
  return field === 'event' ? { ...fault, at: { event: value } } : { ...fault, [field]: value };
}

function numberOf(fault: PlacedFault, field: string): number | undefined {
  return ({ ...fault.at, ...fault } as unknown as Record<string, number>)[field];
}
