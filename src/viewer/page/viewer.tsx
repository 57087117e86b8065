import type { JSX } from 'preact';
import type { Timeline } from '../model/timeline.js';
import type { TraceFile } from './address.js';
import { FilterBar, PlayBar } from './controls.js';
import { DiagramPane } from './diagram-pane.js';
import { ErrorList, EventPanel, Screenshots, TokenHistories } from './evidence.js';
import { useKeys } from './keys.js';
import { Scrubber } from './scrubber.js';
import { StatePanel } from './state-panel.js';
import { useView } from './use-view.js';

export function Viewer({ timeline, file }: { timeline: Timeline; file: TraceFile | undefined }): JSX.Element {
  const view = useView(timeline, file);
  useKeys(view);
  const { violation } = timeline;
  return (
    <>
      {violation && (
        <p class="notice failure" data-testid="violation">
          <button class="link" onClick={() => view.goTo(violation.index)} title="Go to the violation (V)">
            ✕ {violation.check} fails
          </button>{' '}
          {violation.message}
        </p>
      )}
      <main>
        <div class="stage">
          <FilterBar view={view} />
          <DiagramPane view={view} />
          <Scrubber view={view} />
          <PlayBar view={view} />
        </div>
        <aside aria-label="At the cursor" tabIndex={0}>
          <EventPanel view={view} />
          <StatePanel view={view} />
          <Screenshots view={view} />
          <TokenHistories view={view} />
          <ErrorList view={view} />
        </aside>
      </main>
    </>
  );
}
