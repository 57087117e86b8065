import { seconds } from '../../base/words.js';
import type { Edit, Sighting } from '../history/edit.js';
import { nameOf } from '../history/events.js';
import type { Facts } from '../history/facts.js';
import { failedWriteOf } from '../history/owed.js';
import { removalsBesides, whyNotRemovedBy } from '../history/removals.js';
import { type Check, isIgnored } from './check.js';
import { statesOf } from './states.js';

export const noFlicker: Check = {
  byDefault: false,
  stages: ['checkpoint'],
  isFinal: true,
  *violations(facts) {
    for (const edit of facts.edits) {
      const [left, back] = isIgnored(facts, edit) ? [] : (flickerOf(facts, edit) ?? []);
      if (!left || !back) continue;
      const { lane } = left.read;
      yield {
        check: 'noFlicker',
        message: `${JSON.stringify(edit.token)} left the page of ${nameOf(lane)} and came back, with no action or page load to explain it`,
        detail: `Before, ${statesOf([left.previous!])}\nThen, ${statesOf([left.read])}\n${seconds(back.read.t - left.read.t)} later, ${statesOf([back.read])}`,
        lanes: [lane],
        edits: [edit],
        tokens: [edit.token],
      };
    }
  },
};

function flickerOf(facts: Facts, edit: Edit): [Sighting, Sighting] | undefined {
  for (const left of edit.sightings) {
    const { read, previous } = left;
    if (left.isShown || previous?.page !== read.page) continue;
    const back = edit.sightings.find((each) => each.read.page === read.page && each.read.index > read.index);
    // An app that was told that its write failed takes the edit back, and then hears that it arrived after all.
    if (!back || (read.lane === edit.lane && failedWriteOf(facts, edit))) continue;
    const isExplained = removalsBesides(facts, edit).some(
      (removal) => removal.began.index < read.index && !whyNotRemovedBy(facts, removal, edit),
    );
    if (!isExplained) return [left, back];
  }
  return undefined;
}
