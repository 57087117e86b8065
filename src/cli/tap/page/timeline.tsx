import { diffWordsWithSpace } from 'diff';
import type { JSX } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Row } from '../../../tap/mirror/timeline.js';
import type { View } from '../model.js';
import { ask, run } from './link.js';
import { duration } from './units.js';

const ROWS_AT_A_TIME = 50;
const MAX_EDITS = 300;
// Of a long text that both sides show, this much stays in view at either end.
const CONTEXT = 160;

export function Timeline({ view, isShown }: { view: View; isShown: boolean }): JSX.Element {
  const rows = useRows(view.timelineRevision, isShown);
  const [tag, setTag] = useState('');
  const [onlyDifferences, setOnlyDifferences] = useState(false);
  const [limit, setLimit] = useState(ROWS_AT_A_TIME);
  const matching = rows.filter((row) => (!tag || row.tag === tag) && !(onlyDifferences && row.same)).reverse();
  const latest = new Map(rows.map((row) => [row.tag, row]));
  return (
    <section class="timeline">
      <div class="row wrap">
        <h2>Now</h2>
        {view.tags
          .flatMap(({ name }) => latest.get(name) ?? [])
          .map((row) => (
            <span key={row.tag} class={`badge ${row.same ? 'good' : 'bad'}`}>
              {row.tag}: {row.same ? 'same' : 'differs'}
            </span>
          ))}
        <span class="grow" />
        <label>
          <input type="checkbox" checked={onlyDifferences} onChange={() => setOnlyDifferences(!onlyDifferences)} /> Only
          differences
        </label>
        <select aria-label="Tag" value={tag} onChange={(event) => setTag(event.currentTarget.value)}>
          <option value="">All tags</option>
          {[...latest.keys()].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <button onClick={() => run('clearTimeline')}>Clear</button>
      </div>
      {matching.length === 0 ? (
        <p class="empty">
          {rows.length > 0
            ? 'No row matches.'
            : 'Once elements are tagged, this lists what both sides showed, the newest first.'}
        </p>
      ) : (
        <div class="scroll grow">
          <table aria-label="States">
            <thead>
              <tr>
                <th class="number">At</th>
                <th>Tag</th>
                <th />
                <th class="half">Source</th>
                <th class="half">Renderer</th>
              </tr>
            </thead>
            <tbody>
              {matching.slice(0, limit).map((row) => (
                <State key={row.id} row={row} />
              ))}
            </tbody>
          </table>
          {matching.length > limit && <button onClick={() => setLimit(limit + ROWS_AT_A_TIME)}>Earlier</button>}
        </div>
      )}
    </section>
  );
}

function useRows(revision: number, isShown: boolean): Row[] {
  const [known, setKnown] = useState({ rows: [] as Row[], revision: 0 });
  useEffect(() => {
    if (!isShown) return;
    void ask('timeline', known.revision).then(({ result }) =>
      setKnown((before) => {
        const byId = new Map([...before.rows, ...result!.rows].map((row) => [row.id, row]));
        return { rows: [...byId.values()].filter(({ id }) => id >= result!.firstId), revision: result!.revision };
      }),
    );
  }, [revision, isShown]);
  return known.rows;
}

function State({ row }: { row: Row }): JSX.Element {
  const [source, renderer] = useMemo(() => sidesOf(row), [row.revision]);
  return (
    <tr>
      <td class="number faint">{duration(row.ms)}</td>
      <td>
        <b>{row.tag}</b>
      </td>
      <td>
        <span class={`badge ${row.same ? '' : 'bad'}`} aria-label={row.same ? 'same' : 'differs'}>
          {row.same ? '=' : '≠'}
        </span>
      </td>
      <td class="shown">{source}</td>
      <td class="shown">{renderer}</td>
    </tr>
  );
}

function sidesOf({ source, renderer, same }: Row): (JSX.Element | (JSX.Element | string)[])[] {
  const [left, right] = [source ?? '', renderer ?? ''];
  const whole = [
    { value: left, removed: true, added: false },
    { value: right, removed: false, added: true },
  ];
  const parts = same
    ? [{ value: left, removed: false, added: false }]
    : (diffWordsWithSpace(left, right, { maxEditLength: MAX_EDITS }) ?? whole);
  return [source, renderer].map((text, side) => {
    if (!text) return <i class="faint">{text === null ? 'no such element' : 'empty'}</i>;
    const own = parts.filter(({ added, removed }) => !(side === 0 ? added : removed));
    return own.map(({ value, added, removed }) =>
      added ? <ins>{value}</ins> : removed ? <del>{value}</del> : shortened(value),
    );
  });
}

function shortened(text: string): string {
  return text.length > 3 * CONTEXT ? `${text.slice(0, CONTEXT)} […] ${text.slice(-CONTEXT)}` : text;
}
