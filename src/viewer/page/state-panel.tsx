import { type Change, diffLines, diffWordsWithSpace } from 'diff';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { count } from '../../base/words.js';
import type { Json } from '../../format/codec.js';
import { isCrashed, statusOf } from '../model/captions.js';
import { EXPECTED, type LaneState, statesAt, usualState } from '../model/comparison.js';
import { packed, pretty } from '../model/values.js';
import { LongText } from './long-text.js';
import type { View } from './use-view.js';

const MAX_EDITS = 200;
const CONTEXT = 240;

/** Every lane's state at the cursor, and how it differs from one of them. */
export function StatePanel({ view: { timeline, cursor } }: { view: View }): JSX.Element | null {
  // Nodes with roles are meant to differ, so a diff of them is only noise until it is asked for.
  const [choice, setChoice] = useState(timeline.roles.size > 0 ? 'none' : 'usual');
  const lanes = timeline.lanes.filter(({ states }) => states.changedAt.length > 0);
  if (lanes.length === 0) return null;
  const states = statesAt(timeline, cursor);
  const base =
    choice === 'usual'
      ? usualState(timeline, states)
      : states.find(({ lane }) => lane === timeline.lanes[Number(choice)]);
  const { violation } = timeline;
  const expected = states.find(({ lane }) => lane === EXPECTED);

  return (
    <section aria-label="States">
      <h2>
        <span class="grow">States</span>
        {lanes.length > 1 && (
          <select aria-label="Compare with" value={choice} onChange={(event) => setChoice(event.currentTarget.value)}>
            <option value="usual">diff with the most common</option>
            {lanes.map(({ label, column }) => (
              <option value={column}>diff with {label}</option>
            ))}
            <option value="none">no diff</option>
          </select>
        )}
      </h2>
      {lanes.map((lane) => {
        const own = states.find((each) => each.lane === lane);
        const other = own && base !== own ? base : undefined;
        const differs = other && other.fingerprint !== own!.fingerprint;
        const isBlamed = violation?.index === cursor && violation.lanes?.includes(lane.id);
        return (
          <article aria-label={lane.label} class={isBlamed ? 'blamed' : undefined}>
            <h3>
              {isBlamed && '✕ '}
              {lane.label} <span class="faint grow">{statusOf(timeline, lane, cursor)}</span>
              {other && (
                <span class={differs ? 'differs' : 'faint'}>
                  {differs ? '≠ differs from' : '= same as'} {other.lane.label}
                </span>
              )}
            </h3>
            <pre data-testid="state">
              {own ? (
                <LongText text={packed(own.state)} blameBy={timeline} />
              ) : (
                <i class="faint">{isCrashed(timeline, lane, cursor) ? 'none: it has crashed' : 'none yet'}</i>
              )}
            </pre>
            {differs && <Difference base={other} own={own!} />}
          </article>
        );
      })}
      {expected && (
        <article aria-label={EXPECTED.label}>
          <h3>{EXPECTED.label}</h3>
          <pre data-testid="state">
            <LongText text={packed(expected.state)} />
          </pre>
        </article>
      )}
    </section>
  );
}

function Difference({ base, own }: { base: LaneState; own: LaneState }): JSX.Element {
  const { changes, isText } = changesBetween(base.state, own.state);
  if (!changes) return <p class="difference faint">They differ in more than {MAX_EDITS} places.</p>;
  const signed = (sign: string, text: string): string => (isText ? text : text.replace(/^(?=.)/gm, sign));
  const classes = ['difference', !isText && 'signed', base.lane === EXPECTED && 'with-expected'];
  return (
    <pre class={classes.filter(Boolean).join(' ')} data-testid="difference">
      <span class="key faint">
        <del>{signed('− ', `only in ${base.lane.label}`)}</del> <ins>{signed('+ ', `only in ${own.lane.label}`)}</ins>
      </span>
      {changes.map(({ added, removed, value }) => {
        if (!added && !removed) return isText ? shortened(value) : '';
        const text = <LongText text={signed(added ? '+ ' : '− ', value)} />;
        return added ? <ins>{text}</ins> : <del>{text}</del>;
      })}
    </pre>
  );
}

/** Text differs by words, and so does a single field. All else differs by lines. */
function changesBetween(base: Json, own: Json): { changes?: Change[]; isText: boolean } {
  const limit = { maxEditLength: MAX_EDITS };
  const byWords = (before: string, after: string) => ({
    changes: diffWordsWithSpace(before, after, limit),
    isText: true,
  });
  if (typeof base === 'string' && typeof own === 'string') return byWords(base, own);
  const changes = diffLines(`${pretty(base)}\n`, `${pretty(own)}\n`, limit);
  const [before, after, ...more] = changes?.filter(({ added, removed }) => added || removed) ?? [];
  const isOneField = before?.removed && after?.added && before.count === 1 && after.count === 1 && more.length === 0;
  return isOneField ? byWords(before.value.trim(), after.value.trim()) : { changes, isText: false };
}

function shortened(text: string): string {
  if (text.length <= CONTEXT) return text;
  const kept = CONTEXT / 3;
  return `${text.slice(0, kept)} … ${count(text.length - 2 * kept, 'equal character')} … ${text.slice(-kept)}`;
}
