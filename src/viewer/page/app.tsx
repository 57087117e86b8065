import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../format/errors.js';
import { MAX_TRACE_BYTES, parseTrace } from '../../format/trace-reader.js';
import { factsOf, titleOf } from '../model/captions.js';
import { Timeline } from '../model/timeline.js';
import { Viewer } from './viewer.js';

interface Opened {
  timeline?: Timeline;
  error?: string;
}

export function openTrace(text: string, name: string): Opened {
  try {
    return { timeline: new Timeline(parseTrace(text, name)) };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

async function openFile(file: File): Promise<Opened> {
  if (file.size > MAX_TRACE_BYTES) {
    return { error: `${file.name} has ${file.size} bytes, and the limit is ${MAX_TRACE_BYTES}.` };
  }
  return file.text().then(
    (text) => openTrace(text, file.name),
    (error: unknown) => ({ error: `Cannot read ${file.name}: ${messageOf(error)}` }),
  );
}

function switchTheme(): void {
  const root = document.documentElement;
  root.dataset.theme = getComputedStyle(root).colorScheme === 'dark' ? 'light' : 'dark';
}

/** The page around one trace, which a dropped or chosen file replaces. */
export function App({ first }: { first: Opened }): JSX.Element {
  const [{ timeline, error, serial }, setOpened] = useState({ ...first, serial: 0 });

  async function take(file: File | undefined): Promise<void> {
    if (!file) return;
    const opened = await openFile(file);
    // The address names a moment of the trace that is open now.
    if (opened.timeline) history.replaceState(null, '', '#');
    setOpened((before) =>
      opened.timeline ? { ...opened, serial: before.serial + 1 } : { ...before, error: opened.error },
    );
  }

  useEffect(() => {
    document.title = timeline ? `${titleOf(timeline)} · timeline` : 'Timeline';
  }, [timeline]);

  return (
    <div
      class="app"
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => {
        event.preventDefault();
        void take(event.dataTransfer?.files[0]);
      }}
    >
      <header>
        <h1>{timeline ? titleOf(timeline) : 'Timeline'}</h1>
        <span class="faint grow">{timeline && factsOf(timeline)}</span>
        <label class="button" title="Or drop a trace on the page">
          Open a trace
          <input type="file" class="unseen" onChange={(event) => void take(event.currentTarget.files?.[0])} />
        </label>
        <button onClick={switchTheme}>Light / dark</button>
      </header>
      {error && (
        <p role="alert" class="notice failure">
          {error}
        </p>
      )}
      {timeline?.warnings.map((warning) => (
        <p role="alert" class="notice warning">
          Warning: {warning}
        </p>
      ))}
      {timeline?.events.length === 0 && <p class="notice">This trace has no events.</p>}
      {timeline && timeline.events.length > 0 && <Viewer key={serial} timeline={timeline} />}
    </div>
  );
}
