import { indented } from '../../base/words.js';
import { nameOf } from '../history/events.js';
import type { Facts } from '../history/facts.js';
import type { Check } from './check.js';

type PageError = Facts['errors'][number];

// The engine throws these for a mistake in the code.
const MISTAKE = /^(?:Type|Reference|Range|Syntax)Error\b/;
// But `fetch` rejects with a TypeError too.
const FETCH_FAILED =
  /^TypeError: (?:failed to fetch|fetch failed|network ?error|network request failed|load failed|terminated|error in (?:body|input) stream)/i;
const NOT_JSON = /^SyntaxError: .*JSON/;
const OF_THE_NETWORK =
  /network|offline|time[ds]? ?out|^AbortError|failed to fetch|disconnected|not connected|\b(?:socket|connection|stream)\b.{0,20}\b(?:closed|lost|reset|refused|failed|error)|\b(?:HTTP|status|code)\W{0,3}(?:429|5\d\d)\b/i;
// How long a rejection may take to come through an app's own layers.
const REACTION_MS = 250;

export const noPageError: Check = {
  byDefault: true,
  stages: ['step', 'end'],
  isFinal: true,
  *violations(facts) {
    for (const error of facts.errors) {
      if (error.isHandled || isCausedByFault(facts, error)) continue;
      const { lane, text, signature, frames, isRejection } = error;
      const why = isRejection && wasDisturbed(facts, error) && 'It came after a fault, but is no error of the network.';
      yield {
        check: 'noPageError',
        message: `${nameOf(lane)} had an ${isRejection ? 'unhandled rejection' : 'uncaught error'}: ${text}`,
        signature,
        detail: [`${text}\n${indented(frames)}`.trimEnd(), why].filter(Boolean).join('\n\n'),
        lanes: [lane],
      };
    }
  },
  waived: (facts) =>
    facts.errors.flatMap((error) => (isCausedByFault(facts, error) ? 'unhandled rejections that a fault caused' : [])),
};

/** No fault excuses such an error. */
export function isMistake(text: string): boolean {
  return MISTAKE.test(text) && !FETCH_FAILED.test(text) && !NOT_JSON.test(text);
}

function wasDisturbed(facts: Facts, { lane, at }: PageError): boolean {
  return facts.lane(lane).disturbances.some(({ index }) => index < at.index);
}

function isCausedByFault(facts: Facts, error: PageError): boolean {
  const { lane, text, at, isRejection } = error;
  if (!isRejection || !wasDisturbed(facts, error)) return false;
  const { traffic } = facts.lane(lane);
  const failed = traffic.exchanges.filter((exchange) => exchange.failed && exchange.failed.index < at.index);
  if (NOT_JSON.test(text)) return failed.some(({ status, failed: when }) => status && when!.t > at.t - REACTION_MS);
  if (isMistake(text)) return false;
  // A request that was lost may time out long after its fault has healed.
  if (OF_THE_NETWORK.test(text) || FETCH_FAILED.test(text)) return true;

  // An error in the app's own words: it must follow from a setback, and not from what came once that was over.
  if (failed.some(({ kind, failed: when }) => kind !== 'socket' && when!.t > at.t - REACTION_MS)) return true;
  const setback = [...traffic.setbacks, ...facts.lane(lane).disturbances]
    .filter(({ index }) => index < at.index)
    .reduce((one, other) => (one.index > other.index ? one : other));
  return !traffic.hasArrivalBetween({ index: setback.index }, at);
}
