import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { count } from '../../../base/words.js';
import type { EndpointView, View } from '../model.js';
import { Faults } from './faults.js';
import { Keep } from './keep.js';
import { onFields, run } from './link.js';
import { Streams } from './streams.js';

export function Network({ view }: { view: View }): JSX.Element {
  const [chosenName, choose] = useState<string>();
  const [filter, setFilter] = useState('');
  const matching = view.endpoints.filter(({ name }) => name.toLowerCase().includes(filter.toLowerCase()));
  const [listed, dismissed] = [false, true].map((is) => matching.filter((each) => each.isDismissed === is)) as [
    EndpointView[],
    EndpointView[],
  ];
  const chosen = listed.find(({ name }) => name === chosenName) ?? listed[0];
  const setDismissed = (name: string, isDismissed: boolean): unknown => {
    const others = view.settings.dismissed.filter((each) => each !== name);
    return run('change', { dismissed: isDismissed ? [...others, name] : others });
  };
  return (
    <div class="network">
      <section aria-label="Endpoints">
        <input
          type="search"
          aria-label="Filter endpoints"
          placeholder="Filter endpoints"
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
        <ul class="endpoints">
          {listed.map((endpoint) => (
            <li key={endpoint.name} class={endpoint === chosen ? 'chosen' : ''}>
              <button class="endpoint" aria-current={endpoint === chosen} onClick={() => choose(endpoint.name)}>
                <Summary endpoint={endpoint} view={view} />
              </button>
              {endpoint.exposure === undefined && (
                <button
                  class="quiet"
                  aria-label={`Dismiss ${endpoint.name}`}
                  title="Dismiss"
                  onClick={() => setDismissed(endpoint.name, true)}
                >
                  ✕
                </button>
              )}
            </li>
          ))}
        </ul>
        {dismissed.length > 0 && (
          <details>
            <summary>{dismissed.length} dismissed</summary>
            {dismissed.map(({ name }) => (
              <p key={name} class="row">
                <code class="grow">{name}</code>
                <button aria-label={`Restore ${name}`} onClick={() => setDismissed(name, false)}>
                  Restore
                </button>
              </p>
            ))}
          </details>
        )}
      </section>
      {chosen ? (
        <section key={chosen.name} aria-label="Endpoint">
          <h2>
            <code>{chosen.name}</code>
          </h2>
          <Exposure key={chosen.exposure} endpoint={chosen} view={view} />
          <Streams endpoint={chosen} />
        </section>
      ) : (
        <section>
          <p class="empty">
            {filter
              ? 'No endpoint matches.'
              : 'The fetch, XHR, EventSource and WebSocket endpoints of the source appear here as you use it.'}
          </p>
        </section>
      )}
      <aside>
        <Keep view={view} endpoint={chosen} />
        <Faults settings={view.settings} />
      </aside>
    </div>
  );
}

function Summary({ endpoint, view }: { endpoint: EndpointView; view: View }): JSX.Element {
  const { name, streams, isStreaming, exposure } = endpoint;
  const [, method, host, path] = /^(\S+) ([^/*]*)(.*)$/s.exec(name)!;
  return (
    <>
      <code>
        <b>{method}</b> {path}
      </code>
      <span class="faint">
        {[host, streams.length > 0 ? count(streams.length, 'request') : 'not seen yet'].filter(Boolean).join(' · ')}
      </span>
      <span class="row">
        {streams[0]?.state === 'live' ? (
          <span class="badge live">live</span>
        ) : (
          isStreaming && <span class="badge">stream</span>
        )}
        {exposure !== undefined && <span class="badge good">→ {view.settings.endpoints[exposure]?.to}</span>}
      </span>
    </>
  );
}

function Exposure({ endpoint, view }: { endpoint: EndpointView; view: View }): JSX.Element {
  const { exposure: index = null, suggestion } = endpoint;
  const { others } = view.requests;
  const exposure = index === null ? suggestion : view.settings.endpoints[index]!;
  const expose = onFields((field) => run('expose', index, { ...exposure, from: field('from'), to: field('to') }));
  return (
    <form class="exposure" onSubmit={expose}>
      <label>
        Source pattern
        <input name="from" required defaultValue={exposure.from} spellcheck={false} />
      </label>
      <label>
        Renderer URL
        <input name="to" required list="asked" defaultValue={exposure.to} spellcheck={false} />
      </label>
      <button class={index === null ? 'primary' : ''}>{index === null ? 'Expose' : 'Apply'}</button>
      {index !== null && (
        <button type="button" onClick={() => run('expose', index, null)}>
          Stop exposing
        </button>
      )}
      <datalist id="asked">
        {others.map((path) => (
          <option key={path} value={path} />
        ))}
      </datalist>
      {others.length > 0 && (
        <p class="faint">The renderer has asked for {others.slice(-4).join(', ')}, which nothing is exposed as.</p>
      )}
    </form>
  );
}
