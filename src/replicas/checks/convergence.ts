import type { Read } from '../history/edit.js';
import type { Facts } from '../history/facts.js';
import type { Check } from './check.js';
import { divergence, majorityOf, namesOf } from './states.js';

const REFRESH_HINT = 'If the app fetches only on focus or on a click, give `refresh`, which does that on a page.';
const OPEN_HINT =
  'They differ from the start. Check that `open` takes every client to the same document (use `runId`, or `doc` from `create`), and that `read` leaves out what differs by client, such as a name or a status.';

export const convergence: Check = {
  byDefault: true,
  stages: ['checkpoint'],
  *violations(facts) {
    const reads = facts.readsWithoutJoiner;
    const agreeing = majorityOf(reads);
    const odd = reads.filter((read) => !agreeing.includes(read));
    const violation = odd.length > 0 && divergence(facts, 'convergence', agreeing, odd);
    if (!violation) return;
    // With no majority, either side may be the one that went wrong.
    if (agreeing.length <= odd.length) violation.lanes = reads.map(({ lane }) => lane);
    const deaf = deafOf(facts);
    if (deaf.length > 0) violation.message += `: nothing but a reload or \`refresh\` makes ${namesOf(deaf)} fetch`;
    violation.hint = deaf.length > 0 ? REFRESH_HINT : differFromTheStart(facts) ? OPEN_HINT : undefined;
    yield violation;
  },
};

/** These have had no stream and no failed request, and have asked for nothing since another client's last action. */
function deafOf(facts: Facts): Read[] {
  const last = facts.edits.at(-1);
  if (!last || facts.premises.learned.pollMs) return [];
  return facts.readsWithoutJoiner.filter(({ lane }) => {
    const { open, exchanges } = facts.lane(lane).traffic;
    const isUntroubled = !exchanges.some(({ isStream, failed }) => isStream || failed);
    return (
      lane !== last.lane &&
      isUntroubled &&
      open.size === 0 &&
      (exchanges.at(-1)?.began.index ?? Infinity) < last.began.index
    );
  });
}

function differFromTheStart(facts: Facts): boolean {
  const isUnchanged = ({ lane, state }: Read): boolean => facts.lane(lane).reads[0]!.state === state;
  return facts.edits.length + facts.faults.length + facts.checkpoints.length === 0 && facts.reads.every(isUnchanged);
}
