import { readFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { test } from '../support/runner.js';

// What a release has promised. Add to it, and never take away.
const promised = JSON.parse(readFileSync(new URL('api.json', import.meta.url), 'utf8'));

const entries = Object.entries<any>(promised.entries);

for (const [entry, { values }] of entries) {
  test(`${entry} exports what it promised, and nothing that is not on the list`, async () => {
    expect(Object.keys(await import(entry)).sort()).toEqual(values);
  });
}

test('the types, with their options, methods and faults, are all still there', async ({ project }) => {
  const modules = entries.map(([entry, { types, members = {} }], index) => {
    const picks = Object.entries<string[]>(members).map(([type, names]) => `Pick<${type}, '${names.join("' | '")}'>`);
    return [
      `${index}.ts`,
      `import type { ${types.join()} } from '${entry}';\nexport type All = [${picks.join(',\n')}];`,
    ];
  });
  expect(await project.write(Object.fromEntries(modules)).typeCheck()).toEqual({ code: 0, output: '' });
});

test('the commands and their flags are all still there', async ({ project }) => {
  for (const [command, flags] of Object.entries<string[]>(promised.commands)) {
    const { output } = await project.command([command, '--help']);
    expect(output.match(/--[\w-]+|playwright-faults \w+/g)).toEqual(
      expect.arrayContaining([`playwright-faults ${command}`, ...flags]),
    );
  }
});
