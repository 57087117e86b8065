import { count, listed } from '../format/words.js';
import type { Coverage } from '../search/driver.js';
import { neverFiredLines } from '../search/fault-choice.js';
import type { Spec } from './options.js';
import type { Learned } from './plan.js';
import type { Tally } from './tally.js';

const MAX_ENDPOINTS = 8;

export function coverageOf(spec: Spec, learned: Learned, tally: Tally): Coverage {
  const amounts = (counts: Map<string, number>, format: (name: string, amount: string) => string): string =>
    [...counts].map(([name, amount]) => format(name, amount.toLocaleString('en-US'))).join(', ');
  const neverFired = Object.keys(spec.faults).filter((fault) => !tally.fired.has(fault));
  const endpoints = [...tally.endpoints].sort();
  const more = endpoints.length > MAX_ENDPOINTS ? ` and ${endpoints.length - MAX_ENDPOINTS} more` : '';
  const lines = [
    tally.fired.size > 0 && `Faults fired: ${amounts(tally.fired, (name, amount) => `${name} ${amount}`)}`,
    ...neverFiredLines(neverFired),
    endpoints.length > 0 && `Endpoints that faults touched: ${endpoints.slice(0, MAX_ENDPOINTS).join(', ')}${more}`,
    `${count(tally.owedTokens, 'token')} owed; ${count(tally.skippedSteps, 'step')} skipped`,
    tally.waived.size > 0 && `Waived: ${amounts(tally.waived, (name, amount) => `${name} (${amount})`)}`,
  ];

  const idle = spec.pickable.filter((name) => !tally.changingActions.has(name) && !learned.actions[name]?.changesState);
  const warnings = [
    idle.length > 0 && `${listed(idle.map((name) => `"${name}"`))} never changed the state that \`read\` gives.`,
    tally.owedTokens === 0 &&
      'No token was ever owed, so no lost or doubled edit could be seen by one. Have an action put its `token` into the state.',
  ];
  return { lines: lines.filter((line) => line !== false), warnings: warnings.filter((warning) => warning !== false) };
}
