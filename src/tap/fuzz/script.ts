import { inspect } from 'node:util';
import { count } from '../../base/words.js';
import { isPause } from '../replay/faults.js';
import type { TapOptions } from './options.js';
import type { Step, TapPlan } from './plan.js';

/** The plan as a test with placed faults, if one can play it: that takes a tape, and for a pause a page. */
export function scriptOf({ steps, live }: TapPlan, options: TapOptions<unknown>): string | undefined {
  const { tape, url, from, match, serve, actions } = options;
  if (live || (serve && steps.some(isPause))) return undefined;
  const code = (value: unknown): string =>
    typeof value === 'function' ? String(value) : inspect(value, { breakLength: Infinity });
  function stepCode(step: Step): string {
    if (step.kind !== 'action') return code(step);
    const { name = '', ...placed } = step;
    const action = `actions${/^[a-z_]\w*$/i.test(name) ? `.${name}` : `[${code(name)}]`}`;
    return `${code(placed).slice(0, -2)}, run: ${action}${typeof actions?.[name] === 'object' ? '.run' : ''} }`;
  }
  const given = Object.entries({ port: serve?.port, url, from, match }).filter(([, value]) => value !== undefined);
  return [
    `test('survives ${count(steps.length, 'step')}', async ({ page, tap }) => {`,
    ...(tape === undefined ? ['  // Record `tape` with tap.record, or write the text of plan.tape to a file.'] : []),
    `  const replay = await tap.${serve ? 'serve(' : 'replay(page, '}${typeof tape === 'string' ? code(tape) : 'tape'}, {`,
    ...given.map(([name, value]) => `    ${name}: ${code(value)},`),
    '    speed: Infinity,',
    '    faults: [',
    ...steps.map((step) => `      ${stepCode(step)},`),
    '    ],',
    '  });',
    '  await run(page);',
    '  await replay.done();',
    '  // Assert here what the page should show.',
    '});',
  ].join('\n');
}
