import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { EndpointView, Kept, View } from '../model.js';
import { run } from './link.js';

/** What the user has asked for. */
interface Wish {
  what: 'tape' | 'spec' | 'draft';
  name: string;
  replacing: string[];
}

export function Keep({ view, endpoint }: { view: View; endpoint: EndpointView | undefined }): JSX.Element {
  const [typed, setTyped] = useState('mirrored');
  const [last, setLast] = useState<{ wish: Wish; kept?: Kept }>();
  const name = typed.trim();
  const ids = endpoint?.streams.map(({ id }) => id).reverse() ?? [];
  const streams = endpoint?.exposure === undefined ? ids : null;
  const isBusy = last !== undefined && !last.kept;

  async function keep(wish: Wish): Promise<void> {
    setLast({ wish });
    const answer = await (wish.what === 'tape'
      ? run('saveTape', wish.name, streams, wish.replacing)
      : run('writeSpec', wish.name, wish.replacing, wish.what === 'draft'));
    setLast(answer && { wish, kept: answer.result });
  }

  // An offer to write is about the name that it was made for, and goes when another is typed.
  const kept = last?.kept && ('files' in last.kept || last.wish.name === name) ? last.kept : undefined;
  return (
    <section aria-label="Keep">
      <h2>Keep</h2>
      <label class="row">
        Name <input class="grow" value={typed} onInput={(event) => setTyped(event.currentTarget.value)} />
      </label>
      <div class="row">
        <button
          class="grow"
          disabled={ids.length === 0 || isBusy}
          title={streams ? 'The streams of this endpoint' : 'The streams of all exposed endpoints'}
          onClick={() => keep({ what: 'tape', name, replacing: [] })}
        >
          Save tape
        </button>
        <button
          class="grow primary"
          disabled={view.shown === 0 || isBusy}
          title="All that has happened in the renderer since its page loaded, with its tape. It is first run once in a new window."
          onClick={() => keep({ what: 'spec', name, replacing: [] })}
        >
          Write spec
        </button>
      </div>
      <div role="status" aria-label="Kept" class="kept">
        {kept && last ? (
          <Outcome kept={kept} retry={(changes) => void keep({ ...last.wish, ...changes })} />
        ) : isBusy && last.wish.what === 'spec' ? (
          <p>Trying the spec in a new window…</p>
        ) : (
          <p class="faint">
            Files go to <code>{view.outFolder === '.' ? './' : view.outFolder}</code>, with credentials redacted.
          </p>
        )}
      </div>
    </section>
  );
}

function Outcome({ kept, retry }: { kept: Kept; retry: (changes: Partial<Wish>) => void }): JSX.Element {
  if ('taken' in kept) {
    const [file, tape] = kept.taken;
    return (
      <p class="note">
        <code>{file}</code> is there already
        {tape && (
          <>
            , with its <code>{tape}</code>
          </>
        )}
        . <button onClick={() => retry({ replacing: kept.taken })}>Replace it</button>
      </p>
    );
  }
  if ('failure' in kept) {
    return (
      <div class="note" role="alert">
        <p>No spec was written, since it fails when it is run:</p>
        <pre>{`${kept.failure.message}\n\nAt: ${kept.failure.code}`}</pre>
        <p>
          A spec starts with no login or stored data, and repeats only what happened since the renderer was chosen and
          loaded. Reload the renderer and do it again. If the page shows a time, tag only the parts to check.
        </p>
        <button title="As test.fixme, for you to finish" onClick={() => retry({ what: 'draft' })}>
          Write it anyway
        </button>
      </div>
    );
  }
  return (
    <>
      {kept.files.map((file) => (
        <p key={file}>
          Wrote <code>{file}</code>
        </p>
      ))}
      {kept.command && <pre>{kept.command}</pre>}
    </>
  );
}
