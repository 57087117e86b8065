import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { count } from '../../../base/words.js';
import { CHUNKS_PER_PAGE, type EndpointView, type Inspection, type StreamView } from '../model.js';
import { ask, run, showError } from './link.js';
import { duration, size } from './units.js';

const BADGES = { live: 'live', complete: 'good', cut: 'bad', reset: 'bad' };

export function Streams({ endpoint: { streams, exposure } }: { endpoint: EndpointView }): JSX.Element {
  const [chosenId, choose] = useState<number>();
  const chosen = streams.find(({ id }) => id === chosenId) ?? streams[0];
  if (!chosen) return <p class="empty">The source has not asked for this yet.</p>;
  return (
    <>
      <div class="streams" role="group" aria-label="Streams">
        {streams.map((stream) => (
          <button
            key={stream.id}
            aria-pressed={stream === chosen}
            onClick={() => choose(stream === streams[0] ? undefined : stream.id)}
          >
            {new Date(stream.startedAt).toLocaleTimeString('en-GB')}{' '}
            <span class={`badge ${BADGES[stream.state]}`}>{stream.state}</span>
          </button>
        ))}
      </div>
      <Stream key={chosen.id} stream={chosen} isExposed={exposure !== undefined} />
    </>
  );
}

function Stream({ stream, isExposed }: { stream: StreamView; isExposed: boolean }): JSX.Element {
  const { id, state, status, chunks, bytes, ms, isPinned } = stream;
  const [skipped, skip] = useState(0);
  const [inspection, setInspection] = useState<Inspection>();
  const [copied, setCopied] = useState<number>();
  useEffect(
    () => void ask('inspect', id, skipped).then(({ result }) => setInspection(result)),
    [id, skipped, chunks, state, status],
  );
  async function copy(): Promise<void> {
    const answer = await run('chunks', id);
    if (answer)
      await navigator.clipboard.writeText(answer.result).then(
        () => setCopied(chunks),
        (error: Error) => showError(error.message),
      );
  }
  if (!inspection) return <></>;
  const facts = [status || 'no answer', inspection.contentType.split(';')[0], count(chunks, 'chunk'), size(bytes)];
  return (
    <>
      <div class="row">
        <span class="grow" title={inspection.url}>
          {facts.filter(Boolean).join(' · ')}
          <br />
          <span class="faint">First byte after {duration(inspection.headersMs)}</span>
        </span>
        {isExposed && (
          <button
            aria-pressed={isPinned}
            title="The renderer's next request gets this stream"
            onClick={() => run('pin', isPinned ? null : id)}
          >
            Play this next
          </button>
        )}
        <button onClick={copy}>{copied === chunks ? 'Copied' : 'Copy chunks'}</button>
      </div>
      {state === 'cut' && <p class="note">Its tab went in mid-stream. This is what had come by then.</p>}
      {inspection.gap && <p class="note">{inspection.gap}</p>}
      <Rate rate={inspection.rate} ms={ms} />
      <Chunks inspection={inspection} />
      {chunks > CHUNKS_PER_PAGE && (
        <div class="row">
          <button data-repeats disabled={skipped === 0} onClick={() => skip(skipped - CHUNKS_PER_PAGE)}>
            Earlier
          </button>
          <button
            data-repeats
            disabled={skipped + CHUNKS_PER_PAGE >= chunks}
            onClick={() => skip(skipped + CHUNKS_PER_PAGE)}
          >
            Later
          </button>
        </div>
      )}
    </>
  );
}

function Rate({ rate, ms }: { rate: number[]; ms: number }): JSX.Element {
  const most = Math.max(1, ...rate);
  return (
    <figure class="rate" aria-label="Bytes over time">
      <div>
        {rate.map((bytes, slice) => (
          <i key={slice} title={size(bytes)} style={{ height: bytes && `${8 + (92 * bytes) / most}%` }} />
        ))}
      </div>
      <figcaption class="row faint">
        <span>request</span>
        <span>bytes over time</span>
        <span>{duration(ms)}</span>
      </figcaption>
    </figure>
  );
}

function Chunks({ inspection: { chunks, skipped, headersMs } }: { inspection: Inspection }): JSX.Element {
  return (
    <div class="scroll grow">
      <table aria-label="Chunks">
        <thead>
          <tr>
            {['Event', 'At', 'Gap', 'Bytes'].map((name) => (
              <th key={name} class="number">
                {name}
              </th>
            ))}
            <th class="wide">Data</th>
          </tr>
        </thead>
        <tbody>
          {chunks.map(({ ms, bytes, text, events }, index) => {
            const before = chunks[index - 1]?.ms ?? (skipped === 0 ? headersMs : undefined);
            return (
              <tr key={index}>
                <td class="number faint">{[...new Set(events)].join('–')}</td>
                <td class="number">{duration(ms)}</td>
                <td class="number faint">{before !== undefined && `+${duration(Math.max(0, ms - before))}`}</td>
                <td class="number">{bytes}</td>
                <td>{!events ? <span class="faint">sent by the source</span> : <code>{text}</code>}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
