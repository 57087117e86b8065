import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { adviceOf } from '../advice.js';
import type { View } from '../model.js';
import { Elements } from './elements.js';
import { run, showError, useLink } from './link.js';
import { Network } from './network.js';
import { SideChooser } from './sides.js';
import { Timeline } from './timeline.js';

const PANELS = { Network, Elements, Timeline };

export function App(): JSX.Element {
  const { view, isClosed, error } = useLink();
  const [panel, setPanel] = useState<keyof typeof PANELS>('Network');
  if (isClosed)
    return (
      <p class="empty">
        The command has stopped. Run <code>playwright-faults tap</code> again.
      </p>
    );
  if (!view) return <p class="empty">Connecting…</p>;
  const advice = adviceOf(view);
  const counts = {
    Network: view.endpoints.filter((each) => !each.isDismissed).length,
    Elements: view.tags.length,
    Timeline: 0,
  };
  return (
    <>
      <header>
        <h1>
          <span class="faint">playwright-faults</span> tap
        </h1>
        <SideChooser view={view} role="source" isNext={advice.next === 'source'} />
        <span class="arrow" aria-hidden="true">
          →
        </span>
        <SideChooser view={view} role="renderer" isNext={advice.next === 'renderer'} />
      </header>
      <p class={`advice ${advice.isTrouble ? 'trouble' : ''}`} role="status" aria-label="Next step">
        {!advice.isTrouble && <b>Next</b>}
        <span>{advice.text}</span>
        {advice.next === 'reopen' && <button onClick={() => run('reopen')}>Open Chrome again</button>}
      </p>
      <nav>
        <div role="tablist">
          {(Object.keys(PANELS) as (keyof typeof PANELS)[]).map((name) => (
            <button key={name} role="tab" aria-selected={name === panel} onClick={() => setPanel(name)}>
              {name} {counts[name] > 0 && <span class="count">{counts[name]}</span>}
            </button>
          ))}
        </div>
        <Traffic view={view} />
      </nav>
      {Object.entries(PANELS).map(([name, Panel]) => (
        <div key={name} role="tabpanel" aria-label={name} hidden={name !== panel}>
          <Panel view={view} isShown={name === panel} />
        </div>
      ))}
      <div class="notices">
        {view.notices.map(({ id, text }) => (
          <Notice key={id} kind="warning" text={text} onClose={() => run('dismissNotice', id)} />
        ))}
        {error && <Notice kind="error" text={error} onClose={() => showError()} />}
      </div>
    </>
  );
}

function Traffic({ view: { requests, settings } }: { view: View }): JSX.Element {
  return (
    <span class="row">
      {requests.waiting.length > 0 && <span class="badge warning">renderer waits at {requests.waiting[0]}</span>}
      {requests.playing.length > 0 && <span class="badge live">mirroring into {requests.playing[0]}</span>}
      {settings.faults.length > 0 && (
        <span class="badge warning">faults: {settings.faults.map(({ kind }) => kind).join(', ')}</span>
      )}
    </span>
  );
}

function Notice({ kind, text, onClose }: { kind: string; text: string; onClose: () => unknown }): JSX.Element {
  return (
    <p class={`notice ${kind}`} role="alert">
      <span class="grow">{text}</span>
      <button class="quiet" aria-label="Close" onClick={onClose}>
        ✕
      </button>
    </p>
  );
}
