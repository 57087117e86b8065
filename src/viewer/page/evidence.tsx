import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { clipped, count } from '../../base/words.js';
import { caption, timeText } from '../model/captions.js';
import type { EventOf, Timeline } from '../model/timeline.js';
import { eventsOfMessage } from '../model/timeline.js';
import { type TokenStep, tokenHistory } from '../model/tokens.js';
import { pretty } from '../model/values.js';
import { LongText } from './long-text.js';
import { MomentLink } from './moment-link.js';
import type { View } from './use-view.js';

const MAX_LISTED = 100;
const MAX_TOKENS = 5;
const MESSAGE_STAGES: Record<string, string> = { send: 'sent', hold: 'held', deliver: 'arrives', drop: 'lost' };

/** The event at the cursor: its caption, its contents, and what else happens to its message. */
export function EventPanel({ view: { timeline, cursor, isPlaying, addressOf } }: { view: View }): JSX.Element {
  const event = timeline.events[cursor]!;
  const message = timeline.messageAt[cursor];
  const data = message ? message.send.data : 'data' in event ? event.data : undefined;
  return (
    <section aria-label="Event" class="event">
      <h2>
        <span class="grow">
          Event {(cursor + 1).toLocaleString('en-US')}, at {timeText(event.t)}
        </span>
        <MomentLink address={addressOf(cursor)} />
      </h2>
      <p class="caption" role="status" aria-live={isPlaying ? 'off' : 'polite'}>
        <LongText text={caption(timeline, cursor)} />
      </p>
      {message && (
        <p class="stages">
          {eventsOfMessage(message).map((index) => (
            <a href={addressOf(index)} aria-current={index === cursor}>
              {MESSAGE_STAGES[timeline.events[index]!.type]} at {timeText(timeline.events[index]!.t)}
            </a>
          ))}
        </p>
      )}
      {data !== undefined && (
        <pre data-testid="contents">
          <LongText text={pretty(data)} blameBy={timeline} />
        </pre>
      )}
    </section>
  );
}

/** The story of each token that the violation names, and of the one that the action at the cursor wrote. */
export function TokenHistories({ view }: { view: View }): JSX.Element {
  const { timeline, cursor } = view;
  const event = timeline.events[cursor]!;
  const own = event.type === 'action' ? [event.token] : [];
  const tokens = new Set([...(timeline.violation?.tokens?.slice(0, MAX_TOKENS) ?? []), ...own]);
  return <>{[...tokens].map((token) => token && <TokenHistory key={token} view={view} token={token} />)}</>;
}

function TokenHistory({ view, token }: { view: View; token: string }): JSX.Element {
  const steps = useMemo(() => tokenHistory(view.timeline, token), [token]);
  return <EventList view={view} title={`History of “${token}”`} steps={steps} />;
}

export function ErrorList({ view }: { view: View }): JSX.Element | null {
  const { timeline } = view;
  const steps = useMemo(
    () =>
      timeline.events.flatMap((event, index) =>
        event.type === 'log' && event.level === 'error' ? { index, text: caption(timeline, index), isHarm: false } : [],
      ),
    [timeline],
  );
  return steps.length > 0 ? <EventList view={view} title="Errors" steps={steps} /> : null;
}

function EventList({ view, title, steps }: { view: View; title: string; steps: TokenStep[] }): JSX.Element {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      <ol>
        {steps.slice(0, MAX_LISTED).map(({ index, text, isHarm }) => (
          <li>
            <a href={view.addressOf(index)} aria-current={index === view.cursor}>
              {timeText(view.timeline.events[index]!.t)}
            </a>
            <span class={isHarm ? 'differs' : undefined}>{clipped(text, 300)}</span>
          </li>
        ))}
      </ol>
      {steps.length > MAX_LISTED && (
        <p class="faint">Search to see {count(steps.length - MAX_LISTED, 'more event')}.</p>
      )}
    </section>
  );
}

type Shot = EventOf<'screenshot'> & { index: number; url: string };

function screenshotsOf({ events }: Timeline): Shot[] {
  return events.flatMap((event, index) =>
    event.type === 'screenshot' ? { ...event, index, url: `data:${event.mediaType};base64,${event.base64}` } : [],
  );
}

/** Each lane's latest screenshot, or its first while the cursor is before that. A click enlarges one. */
export function Screenshots({ view: { timeline, cursor } }: { view: View }): JSX.Element | null {
  const all = useMemo(() => screenshotsOf(timeline), [timeline]);
  const [enlarged, setEnlarged] = useState<Shot>();
  if (all.length === 0) return null;
  return (
    <section aria-label="Screenshots">
      <h2>Screenshots</h2>
      <div class="shots">
        {timeline.lanes.map(({ id, label }) => {
          const own = all.filter(({ lane }) => lane === id);
          const shot = own.findLast(({ index }) => index <= cursor) ?? own[0];
          const isEnlarged = shot === enlarged;
          return (
            shot && (
              <button
                aria-expanded={isEnlarged}
                onClick={() => setEnlarged(isEnlarged ? undefined : shot)}
                onKeyDown={({ key }) => key === 'Escape' && setEnlarged(undefined)}
              >
                <img src={shot.url} alt={`Screenshot of ${label}`} />
                {label}, at {timeText(shot.t)}
              </button>
            )
          );
        })}
      </div>
    </section>
  );
}
