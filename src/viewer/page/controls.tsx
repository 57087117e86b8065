import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { count } from '../../base/words.js';
import { KINDS, type Kind } from '../model/filter.js';
import { KEY_HELP } from './keys.js';
import type { View } from './use-view.js';

const SPEEDS = [1, 4, 16];

export function FilterBar({ view }: { view: View }): JSX.Element {
  const { timeline, filter, changeFilter, rows, position } = view;
  const kinds = useMemo(() => {
    const types = new Set<string>(timeline.events.map(({ type }) => type));
    return (Object.keys(KINDS) as Kind[]).filter((kind) => KINDS[kind].some((type) => types.has(type)));
  }, [timeline]);

  function onSearchKey({ key, shiftKey, currentTarget }: KeyboardEvent): void {
    if (key === 'Escape') {
      view.clearSearch();
      (currentTarget as HTMLElement).blur();
    }
    if (key !== 'Enter') return;
    if (shiftKey) view.step(-1);
    else view.goToPosition(position < rows.shown.length ? position + 1 : 1);
  }

  function toggle(kind: Kind): void {
    const others = filter.hiddenKinds.filter((each) => each !== kind);
    changeFilter({ hiddenKinds: filter.hiddenKinds.includes(kind) ? others : [...others, kind] });
  }

  return (
    <div class="bar-of-controls" role="group" aria-label="Filter">
      <input
        type="search"
        aria-label="Search"
        placeholder="Search all events"
        value={filter.search}
        onInput={(event) => changeFilter({ search: event.currentTarget.value })}
        onKeyDown={onSearchKey}
      />
      <label>
        <input
          type="checkbox"
          checked={filter.keyOnly}
          disabled={filter.search.trim() !== ''}
          onChange={() => changeFilter({ keyOnly: !filter.keyOnly })}
        />
        key events only
      </label>
      {kinds.map((kind) => (
        <label>
          <input type="checkbox" checked={!filter.hiddenKinds.includes(kind)} onChange={() => toggle(kind)} />
          {kind}
        </label>
      ))}
      <select
        aria-label="Lane"
        value={filter.lane === undefined ? -1 : timeline.lane(filter.lane).column}
        onChange={(event) => changeFilter({ lane: timeline.lanes[Number(event.currentTarget.value)]?.id })}
      >
        <option value={-1}>all lanes</option>
        {timeline.lanes.map(({ label, column }) => (
          <option value={column}>{label}</option>
        ))}
      </select>
      <span class="faint" data-testid="shown">
        {rows.shown.length.toLocaleString('en-US')} of {count(timeline.events.length, 'event')}
      </span>
    </div>
  );
}

export function PlayBar({ view }: { view: View }): JSX.Element {
  return (
    <div class="bar-of-controls" role="group" aria-label="Playback">
      <button onClick={() => view.step(-1)}>← Back</button>
      <button class="play" onClick={view.togglePlay}>
        {view.isPlaying ? 'Pause' : 'Play'}
      </button>
      <button onClick={() => view.step(1)}>Next →</button>
      <select
        aria-label="Speed"
        value={view.speed}
        onChange={(event) => view.setSpeed(Number(event.currentTarget.value))}
      >
        {SPEEDS.map((speed) => (
          <option value={speed}>{speed}×</option>
        ))}
      </select>
      <span class="grow" />
      <button onClick={() => view.zoom(-1)}>Zoom out</button>
      <button onClick={() => view.zoom(1)}>Zoom in</button>
      <details class="keys">
        <summary class="button">Keys</summary>
        <dl>
          {KEY_HELP.map(([keys, meaning]) => (
            <>
              <dt>{keys}</dt>
              <dd>{meaning}</dd>
            </>
          ))}
        </dl>
      </details>
    </div>
  );
}
