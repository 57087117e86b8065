import { readFileSync } from 'node:fs';
import { expect, test } from '@playwright/test';
import { OPTION_NAMES, FAULT_NAMES } from '../../src/replicas/options.js';
import { ROOT, Project } from '../support/runner.js';

// What a release has promised. Add to it, and never take away.
const promised = JSON.parse(readFileSync(new URL('api.json', import.meta.url), 'utf8'));

for (const [entry, { values, types }] of Object.entries<any>(promised.entries)) {
  test(`${entry} exports what it promised, and nothing that is not on the list`, async () => {
    expect(Object.keys(await import(entry)).sort()).toEqual(values);
    const { exports } = JSON.parse(readFileSync(`${ROOT}/package.json`, 'utf8'));
    const declarations = readFileSync(`${ROOT}/${exports[entry.replace('playwright-faults', '.')].types}`, 'utf8');
    expect(declarations.match(/\w+/g)).toEqual(expect.arrayContaining(types));
  });
}

test('the options and faults of replicas are all still there', () => {
  expect(OPTION_NAMES).toEqual(expect.arrayContaining(promised.replicas.options));
  expect(FAULT_NAMES).toEqual(expect.arrayContaining(promised.replicas.faults));
});

test('the commands and their flags are all still there', async () => {
  const project = new Project();
  for (const [command, flags] of Object.entries<string[]>(promised.commands)) {
    const { output } = await project.command([command, '--help']);
    expect(output.match(/--[\w-]+|playwright-faults \w+/g)).toEqual(
      expect.arrayContaining([`playwright-faults ${command}`, ...flags]),
    );
  }
  project.remove();
});
