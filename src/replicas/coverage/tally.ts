import { count, listed, seconds } from '../../base/words.js';
import { Counts } from '../../search/counts.js';
import type { Coverage } from '../../search/driver.js';
import { neverFiredLines } from '../../search/fault-choice.js';
import type { UserChecks } from '../checks/check.js';
import { CHECKS } from '../checks/index.js';
import { hasChangedState } from '../history/edit.js';
import type { Event } from '../history/events.js';
import type { History } from '../history/history.js';
import type { ActionHabits, Learned } from '../history/learned.js';
import { whyOwed } from '../history/owed.js';
import type { Spec } from '../options.js';
import type { Goals } from './goals.js';
import { pairInWords } from './pairs.js';

const MAX_ENDPOINTS = 8;
const MAX_SYNC_TIMES = 5000;

/** What the runs of a campaign did and let pass. */
export class Tally {
  skippedSteps = 0;
  hasRunWholePlan = false;
  private owedTokens = 0;
  private flickers = 0;
  private readonly fired: Counts;
  private readonly ran: Counts;
  private readonly syncTimesMs: number[] = [];
  private readonly changingActions = new Set<string>();
  private readonly endpoints = new Set<string>();
  /** What a rule against false alarms let pass, and how often. */
  private readonly waived = new Counts();

  constructor(
    private readonly spec: Spec,
    private readonly goals: Goals,
  ) {
    this.fired = new Counts(Object.keys(spec.faults));
    this.ran = new Counts(spec.pickable);
  }

  waive(what: string): void {
    this.waived.add(what);
  }

  async add({ facts, events }: History, user: UserChecks): Promise<void> {
    if (this.syncTimesMs.length < MAX_SYNC_TIMES) this.syncTimesMs.push(...syncTimesOf(events));
    for (const { kind, hasFired, endpoints } of facts.faults) {
      if (hasFired) this.fired.add(kind);
      for (const endpoint of endpoints) this.endpoints.add(endpoint);
    }
    for (const edit of facts.edits.filter(({ isFinal }) => !isFinal)) {
      this.ran.add(edit.action);
      if (hasChangedState(edit)) this.changingActions.add(edit.action);
      if (whyOwed(facts, edit)) this.owedTokens++;
      if (!edit.completed) this.waive('actions that could not complete');
    }
    for (const name of this.spec.checks)
      for await (const what of CHECKS[name].waived?.(facts, user) ?? []) this.waive(what);
    if (!this.spec.checks.includes('noFlicker'))
      for await (const _ of CHECKS.noFlicker.violations(facts, user)) this.flickers++;
  }

  coverage(learned: Learned): Coverage {
    const { spec, fired, waived, goals } = this;
    const waivers = Object.entries(waived.record).map(([name, times]) => `${name} (${times.toLocaleString('en-US')})`);
    const enabled = Object.keys(spec.faults);
    const endpoints = [...this.endpoints].sort();
    const more = endpoints.length > MAX_ENDPOINTS ? ` and ${endpoints.length - MAX_ENDPOINTS} more` : '';
    const lessons = lessonsOf(spec, learned);
    const times = this.syncTimesMs.sort((one, other) => one - other);
    const situations = goals.situationCounts;
    const unfired = goals.faults.map(({ fault }) => fault);
    const unchecked = spec.model ? [] : spec.pickable.filter((name) => hasNothingToCount(spec, learned, name));
    const lines = [
      ...fired.lines('Faults fired'),
      ...neverFiredLines(fired.zeros),
      endpoints.length > 0 && `Endpoints that faults touched: ${endpoints.slice(0, MAX_ENDPOINTS).join(', ')}${more}`,
      situations.known > 0 && `Situations of the app's protocol: ${situations.seen} seen, of ${situations.known} known`,
      times.length > 0 &&
        `Syncing took ${timeInWords(times[times.length >> 1]!)} at the median, and ${timeInWords(times.at(-1)!)} at worst`,
      lessons.length > 0 && `Learned: ${lessons.join('; ')}`,
      `${count(this.owedTokens, 'token')} owed; ${count(this.skippedSteps, 'step')} skipped`,
      unchecked.length > 0 &&
        `Not checked for loss or doubling, for lack of a token or a \`model\`: ${unchecked.join(', ')}`,
      !waived.isEmpty && `Waived: ${waivers.join(', ')}`,
    ];

    const idle = spec.pickable.filter(
      (name) => !this.changingActions.has(name) && !learned.actions[name]?.changesState,
    );
    const warnings = [
      idle.length > 0 && `${listed(idle.map((name) => `"${name}"`))} never changed the state that \`read\` gives.`,
      this.owedTokens === 0 &&
        !spec.model &&
        'No token was ever owed, so no lost or doubled edit could be seen. Have an action put its `token` into the state, or give a `model`.',
      this.flickers > 0 &&
        `${count(this.flickers, 'edit')} left a page and came back. To fail on that, set \`checks: { noFlicker: true }\`.`,
    ];
    const remedy = this.hasRunWholePlan
      ? "Turn on faults that touch the app's traffic, or give `faults: []` to search without any."
      : 'The budget ended within the first plan: raise `budgetMs`.';
    return {
      faults: fired.record,
      actions: this.ran.record,
      missing: [
        ...unfired.map((fault) => `${fault} never fired${fired.of(fault) > 0 ? ' with an edit at stake' : ''}`),
        ...goals.pairs.map(({ pair }) => pairInWords(pair)),
      ],
      leftOut: spec.leftOut,
      unmet:
        unfired.length > 0
          ? `${listed(unfired)} never fired with an edit at stake. Give a \`budgetMs\` to accept what fits into it, or leave that out with \`faults: { ${unfired.map((fault) => `${fault}: false`).join(', ')} }\`.`
          : undefined,
      lines: lines.filter((line) => line !== false),
      warnings: warnings.filter((warning) => warning !== false),
      untested:
        enabled.length > 0 && fired.isEmpty
          ? `no fault fired, though ${listed(enabled)} ${enabled.length > 1 ? 'were' : 'was'} on. ${remedy}`
          : undefined,
    };
  }
}

function hasNothingToCount({ actions }: Spec, learned: Learned, name: string): boolean {
  const { changesState, showsToken, removes } = learned.actions[name] ?? {};
  return !!changesState && !showsToken && !removes && !actions.get(name)!.removes;
}

/** For each checkpoint with an edit before it: from the last action or healing to the last change that a page showed. */
function syncTimesOf(events: readonly Event[]): number[] {
  const times: number[] = [];
  let [start, end, hasEdit] = [0, 0, false];
  for (const { type, t } of events) {
    if (type === 'end') break;
    if (type === 'actionEnd' || type === 'heal' || type === 'fault') start = t;
    else if (type === 'state') end = t;
    else if (type === 'checkpoint' && hasEdit) times.push(Math.max(0, end - start));
    hasEdit = type === 'actionEnd' || (hasEdit && type !== 'checkpoint');
  }
  return times;
}

function timeInWords(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : seconds(ms);
}

/** What the campaign found out that the options did not say. */
function lessonsOf({ actions }: Spec, { actions: habits, pollMs }: Learned): string[] {
  function lessonsFrom([name, { removes, window, takesBack }]: [string, ActionHabits]): (string | false)[] {
    const how = window === undefined ? 'removes other edits' : `removes other edits from a list of ${window}`;
    return [
      removes && !actions.get(name)?.removes && `"${name}" ${how}`,
      !!takesBack && `"${name}" is taken back if it does not get through`,
    ];
  }
  const lessons = [
    ...Object.entries(habits).flatMap(lessonsFrom),
    !!pollMs && `syncing waits for a timer of ${seconds(pollMs)}`,
  ];
  return lessons.filter((lesson) => lesson !== false);
}
