import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { EndpointView, Kept, View } from '../model.js';
import { run } from './link.js';

type Keeping = (replace: boolean) => Promise<{ result: Kept } | undefined>;

export function Keep({ view, endpoint }: { view: View; endpoint: EndpointView | undefined }): JSX.Element {
  const [name, setName] = useState('mirrored');
  const [outcome, setOutcome] = useState<{ kept: Kept; keeping: Keeping }>();
  async function keep(keeping: Keeping, replace = false): Promise<void> {
    const answer = await keeping(replace);
    setOutcome(answer && { kept: answer.result, keeping });
  }
  const ids = endpoint?.streams.map(({ id }) => id).reverse() ?? [];
  const streams = endpoint?.exposure === undefined ? ids : null;
  const kept = outcome?.kept;
  return (
    <section aria-label="Keep">
      <h2>Keep</h2>
      <label class="row">
        Name <input class="grow" value={name} onInput={(event) => setName(event.currentTarget.value)} />
      </label>
      <div class="row">
        <button
          class="grow"
          disabled={ids.length === 0}
          title={streams ? 'The streams of this endpoint' : 'The streams of all exposed endpoints'}
          onClick={() => keep((replace) => run('saveTape', name.trim(), streams, replace))}
        >
          Save tape
        </button>
        <button
          class="grow primary"
          disabled={view.shown === 0}
          title="All that has happened in the renderer since its page loaded, with its tape"
          onClick={() => keep((replace) => run('writeSpec', name.trim(), replace))}
        >
          Write spec
        </button>
      </div>
      <div role="status" aria-label="Kept" class="kept">
        {!kept && (
          <p class="faint">
            Files go to <code>{view.outFolder === '.' ? './' : view.outFolder}</code>, with credentials redacted.
          </p>
        )}
        {kept && 'taken' in kept && (
          <p class="note">
            <code>{kept.taken}</code> is there already.{' '}
            <button onClick={() => keep(outcome.keeping, true)}>Replace it</button>
          </p>
        )}
        {kept &&
          'files' in kept &&
          kept.files.map((file) => (
            <p key={file}>
              Wrote <code>{file}</code>
            </p>
          ))}
        {kept && 'command' in kept && <pre>{kept.command}</pre>}
      </div>
    </section>
  );
}
