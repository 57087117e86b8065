// What is likely wrong with the set-up, when a run fails with no fault and no race.
import { listed } from '../../base/words.js';
import type { Violation } from '../checks/check.js';
import { JOINER_LANE } from '../history/events.js';
import type { Facts } from '../history/facts.js';
import type { Spec } from '../options.js';
import { STEADY_MS } from './limits.js';
import type { LiveRun } from './live-run.js';
import { tryRead } from './read.js';

const MAX_REFUSED = 3;

/** It may open a new page to find out, so it comes after the run's evidence has been taken. */
export async function hintFor(run: LiveRun, violation: Violation): Promise<string | undefined> {
  const { faults, edits } = run.facts;
  const hasRace = edits.some((edit, index) => !edit.isFinal && edit.segment === edits[index - 1]?.segment);
  if (faults.length > 0 || hasRace || run.options.purpose === 'shrink') return violation.hint;
  const isUnsynced = run.spec.isSimulated && violation.check === 'convergence';
  return [
    'This fails with no faults at all.',
    await likelyCause(run, violation),
    refusedRequests(run.facts),
    isUnsynced && 'A simulated client has no `window`, and a timer that a module sets as it loads never fires.',
  ]
    .filter(Boolean)
    .join(' ');
}

/** In words, or nothing if the server has refused none. */
export function refusedRequests({ lanes }: Facts): string {
  const refused = [...lanes.values()].flatMap(({ traffic }) =>
    traffic.exchanges.flatMap(({ endpoint, status = 0, isOwn }) =>
      isOwn && status >= 400 ? `${status} to ${endpoint}` : [],
    ),
  );
  return refused.length > 0 ? `The server answered ${listed([...new Set(refused)].slice(0, MAX_REFUSED))}.` : '';
}

async function likelyCause(run: LiveRun, { check, hint, edits = [] }: Violation): Promise<string | undefined> {
  const { facts, spec } = run;
  if (check === 'noPageError')
    return 'If the app is known to throw this, pass `ignore`, or `checks: { noPageError: false }`.';
  if (check === 'model' && facts.edits.length === 1)
    return 'It fails at the first action. Check `model.apply` against what `read` gives.';
  if (check !== 'convergence' && check !== 'lateJoiner') return hint;
  if (facts.messageCount === 0) return `Also, ${noTraffic(spec)}`;
  if (check === 'lateJoiner') {
    const isFromScratch = facts.reads.some(
      ({ lane, state }) => lane === JOINER_LANE && state.text === facts.checkpoints[0]?.reads[0]?.state.text,
    );
    return isFromScratch
      ? 'The late joiner shows a new document. Check that `open` takes it to the same one.'
      : undefined;
  }

  const edit = facts.edits.at(-1);
  if (!edit || edit.shownByOther) return hint;
  const joined = await run.joiner().catch(() => undefined);
  if (!joined) return hint;
  await run.quiet();
  await run.clock.sleep(STEADY_MS + run.learned.syncMs);
  const state = (await tryRead(run, joined))?.state.text;
  if (state === facts.lane(edit.lane).state!.text)
    return 'A newly opened page shows the edit, so only a reload brings agreement. If the app fetches only on focus or on a click, give `refresh`.';
  const isAlone =
    facts.edits.every(({ shownByOther }) => !shownByOther) && edits.includes(edit) && facts.edits.length === 1;
  return isAlone
    ? 'No other client shows the edit, nor does a newly opened one. Check that `open` takes every client to the same document (use `runId`, or `doc` from `create`), and that the action saves its edit.'
    : undefined;
}

export function noTraffic({ url, isSimulated }: Spec): string {
  if (isSimulated) return 'no client sent anything to `origin`, so no network fault could touch it.';
  const cause = url
    ? 'Check that `url` matches what the app syncs over.'
    : 'The app may sync over WebRTC, or `page.route` may be answering for its server.';
  return `no data traffic crossed the proxy, so no network fault could touch it. ${cause}`;
}
