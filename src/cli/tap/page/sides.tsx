import type { JSX } from 'preact';
import { clipped } from '../../../base/words.js';
import type { Role } from '../../../tap/mirror/protocol.js';
import type { View } from '../model.js';
import { onFields, run } from './link.js';

const WORDS = {
  source: { title: 'Source', example: 'https://app.example', live: 'watched' },
  renderer: { title: 'Renderer', example: 'localhost:5173', live: 'connected' },
};

export function SideChooser({ view, role, isNext }: { view: View; role: Role; isNext: boolean }): JSX.Element {
  const { state, tab = '' } = view[role];
  const { title, example, live } = WORDS[role];
  const taken = view[role === 'source' ? 'renderer' : 'source'].tab;
  const badge = { none: undefined, live, closed: 'closed', failed: 'did not load', away: 'not local' }[state];
  return (
    <fieldset class={`side ${isNext ? 'next' : ''}`} aria-label={title} disabled={view.chrome !== 'connected'}>
      <div class="row">
        <b>{title}</b>
        <select
          class="grow"
          aria-label={`${title} tab`}
          value={tab}
          onChange={(event) => run('choose', role, event.currentTarget.value)}
        >
          <option value="" disabled>
            Choose a tab…
          </option>
          {view.tabs.map(({ id, title: name, url, isLocal }) => {
            const isRefused = role === 'renderer' && !isLocal;
            return (
              <option key={id} value={id} disabled={isRefused || id === taken}>
                {[clipped(name, 40), clipped(url, 60), isRefused && 'not local'].filter(Boolean).join(' · ')}
              </option>
            );
          })}
        </select>
        {badge && <span class={`badge ${state === 'live' ? 'good' : 'bad'}`}>{badge}</span>}
      </div>
      {state !== 'live' && (
        <form class="row" onSubmit={onFields((field) => run('open', role, field('address')))}>
          <input
            class="grow"
            name="address"
            required
            aria-label={`${title} address`}
            placeholder={example}
            defaultValue={view.settings[role]}
          />
          <button>{state === 'failed' ? 'Open' : 'Open in a new tab'}</button>
        </form>
      )}
    </fieldset>
  );
}
