import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../base/errors.js';
import { count } from '../../base/words.js';
import { MAX_TRACE_BYTES, parseTrace } from '../../format/trace-reader.js';
import { factsOf, titleOf } from '../model/captions.js';
import { Timeline } from '../model/timeline.js';
import { type TraceFile, isSameFile, linkedMoment } from './address.js';
import { Viewer } from './viewer.js';

interface Opened {
  timeline?: Timeline;
  error?: string;
  /** Left out for the trace that the page came with. */
  file?: TraceFile;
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
    (text) => ({ ...openTrace(text, file.name), file }),
    (error: unknown) => ({ error: `Cannot read ${file.name}: ${messageOf(error)}` }),
  );
}

function switchTheme(): void {
  const root = document.documentElement;
  root.dataset.theme = getComputedStyle(root).colorScheme === 'dark' ? 'light' : 'dark';
}

/** The page around one trace, which a dropped or chosen file replaces. */
export function App({ first }: { first: Opened }): JSX.Element {
  /** A link to a moment of another file shows no trace until that is opened. */
  const openedBy = (linked: TraceFile | undefined): Opened => (linked ? { file: linked } : first);
  const [{ timeline, error, file, serial }, setOpened] = useState({ ...openedBy(linkedMoment().file), serial: 0 });

  async function open(chosen: File | undefined): Promise<void> {
    if (!chosen) return;
    const opened = await openFile(chosen);
    setOpened((before) =>
      opened.timeline ? { ...opened, serial: before.serial + 1 } : { ...before, error: opened.error },
    );
  }

  useEffect(() => {
    function follow(): void {
      const linked = linkedMoment().file;
      if (!isSameFile(linked, file)) setOpened({ ...openedBy(linked), serial: serial + 1 });
    }
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  });

  useEffect(() => {
    document.title = timeline ? `${titleOf(timeline)} · timeline` : 'Timeline';
  }, [timeline]);

  return (
    <div
      class="app"
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => {
        event.preventDefault();
        void open(event.dataTransfer?.files[0]);
      }}
    >
      <header>
        <h1>{timeline ? titleOf(timeline) : 'Timeline'}</h1>
        <span class="faint grow">{timeline && factsOf(timeline)}</span>
        <label class="button" title="Or drop a trace on the page">
          Open a trace
          <input type="file" class="unseen" onChange={(event) => void open(event.currentTarget.files?.[0])} />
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
      {file && !timeline && (
        <p class="notice">
          This link is to a moment of {file.name} ({count(file.size, 'byte')}), which is not part of this page. Open
          that trace, or drop it here.
        </p>
      )}
      {timeline?.events.length === 0 && <p class="notice">This trace has no events.</p>}
      {timeline && timeline.events.length > 0 && <Viewer key={serial} timeline={timeline} file={file} />}
    </div>
  );
}
