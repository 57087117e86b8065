// Which actions change the same place, and which of those have raced.
import { isDeepStrictEqual } from 'node:util';
import { draw } from '../../search/drawn.js';
import { type Edit, hasChangedState } from '../history/edit.js';
import { effectOf } from '../history/effects.js';
import type { Facts } from '../history/facts.js';
import { learnedOf } from '../history/learned.js';
import { race } from '../history/order.js';
import { type Place, overlaps } from '../history/places.js';
import type { Spec } from '../options.js';

export interface Pair {
  actions: [string, string];
  /** Both take the same kind of arguments, which may be how they choose what to work on. */
  sharesArgs: boolean;
  /** Neither has a token or a target, so only a plan that is aimed at them puts a token at stake. */
  needsAim: boolean;
}

interface Traits {
  isBlind: boolean;
  /** The one client that its `when` has let run it. */
  onlyAuthor?: number;
  places: Place[];
  args?: unknown[];
  targets?: unknown[][];
}

const SEEDS_TO_COMPARE = [1, 2, 3];
// An action that was not seen to change anything may have had nothing to do, or may be waiting for the server.
const WORTH_OF_UNSEEN = 1 / 3;

/** `facts` are those of the run without faults. An action makes a pair with itself too. */
export async function pairsOf(spec: Spec, facts: Facts): Promise<Pair[]> {
  const { learned } = facts.premises;
  if (spec.writers.length < 2) return [];
  const states = [...new Set([...facts.lanes.values()].flatMap(({ reads }) => reads.map(({ state }) => state)))];
  async function traitsOf(name: string): Promise<Traits> {
    const authors = new Set(facts.edits.filter((edit) => edit.action === name).map(({ client }) => client));
    const action = spec.actions.get(name)!;
    const { showsToken, places, tokenPlaces = [] } = learnedOf(learned, name);
    const targetsIn = async (state: unknown): Promise<unknown[]> => [...((await action.targets!(state)) as unknown[])];
    return {
      isBlind: !showsToken && !action.targets && names.some((each) => learnedOf(learned, each).showsToken),
      onlyAuthor: action.when && authors.size === 1 ? [...authors][0] : undefined,
      places: places && action.removes !== 'anywhere' ? [...places, ...tokenPlaces] : [[]],
      args:
        action.args &&
        (await Promise.all(
          SEEDS_TO_COMPARE.map(async (seed) => (await draw(action.args!, seed, `The args of "${name}"`)).value),
        )),
      targets: action.targets && (await Promise.all(states.map(({ value }) => targetsIn(value).catch(() => [])))),
    };
  }
  const names = spec.pickable.filter((name) => learnedOf(learned, name).changesState);
  const traits = await Promise.all(names.map(traitsOf));
  return traits.flatMap((one, first) =>
    traits.flatMap((other, second): Pair | Pair[] => {
      const sharesPlace = one.places.some((place) => other.places.some((each) => overlaps(place, each)));
      // "Complete" and "reopen" never have the same item to choose from.
      const sharesTarget =
        !one.targets ||
        !other.targets ||
        one.targets.some((own, state) =>
          own.some((target) => other.targets![state]!.some((each) => isDeepStrictEqual(each, target))),
        );
      const needsOneClient = one.onlyAuthor !== undefined && one.onlyAuthor === other.onlyAuthor;
      if (second < first || !sharesPlace || !sharesTarget || needsOneClient) return [];
      const sharesArgs = !!one.args && !(one.targets && other.targets) && isDeepStrictEqual(one.args, other.args);
      return { actions: [names[first]!, names[second]!], sharesArgs, needsAim: one.isBlind && other.isBlind };
    }),
  );
}

/** How often a run has had the pair race at one place. A race that may have been none counts for less. */
export function racesOf(facts: Facts, { actions, sharesArgs }: Pair): number {
  const [ones, others] = actions.map((name) =>
    facts.edits.filter((edit) => edit.action === name && edit.completed && !edit.isFinal && hasChangedState(edit)),
  );
  const isSeen = (edit: Edit): boolean =>
    !!edit.shown ||
    !!effectOf(facts, edit) ||
    (!edit.sharesReads && edit.after[0]?.state.text !== edit.before?.state.text);
  let races = 0;
  for (const one of ones!) {
    for (const other of others!) {
      if (one.segment !== other.segment || one.lane === other.lane || (actions[0] === actions[1] && one.id > other.id))
        continue;
      const areOnTwoTargets =
        one.target !== undefined && other.target !== undefined && !isDeepStrictEqual(one.target, other.target);
      if (areOnTwoTargets || (sharesArgs && !isDeepStrictEqual(one.args, other.args)) || !race(facts, one, other))
        continue;
      if (isSeen(one) && isSeen(other)) return 1;
      races += WORTH_OF_UNSEEN;
    }
  }
  return races;
}

export function pairInWords({ actions: [one, other] }: Pair): string {
  return `${other} never raced with ${one === other ? 'itself' : one}`;
}
