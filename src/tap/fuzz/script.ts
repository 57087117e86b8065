import { inspect } from 'node:util';
import { count } from '../../format/words.js';
import type { TapOptions } from './options.js';
import type { TapPlan } from './plan.js';

/** The plan as a test with placed faults. */
export function scriptOf({ steps }: TapPlan, { tape, url, from, match, serve }: TapOptions<unknown>): string {
  const code = (value: unknown): string =>
    typeof value === 'function' ? String(value) : inspect(value, { breakLength: Infinity });
  const given = Object.entries({ port: serve?.port, url, from, match }).filter(([, value]) => value !== undefined);
  return [
    `test('survives ${count(steps.length, 'fault')}', async ({ page, tap }) => {`,
    ...(tape === undefined ? ['  // Record `tape` with tap.record, or write the text of plan.tape to a file.'] : []),
    `  const replay = await tap.${serve ? 'serve(' : 'replay(page, '}${typeof tape === 'string' ? code(tape) : 'tape'}, {`,
    ...given.map(([name, value]) => `    ${name}: ${code(value)},`),
    '    speed: Infinity,',
    '    faults: [',
    ...steps.map((step) => `      ${code(step)},`),
    '    ],',
    '  });',
    '  await run(page);',
    '  await replay.done();',
    '  // Assert here what the page should show.',
    '});',
  ].join('\n');
}
