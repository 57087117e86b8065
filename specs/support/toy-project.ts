import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Project, ROOT } from './runner.js';

/**
 * Writes toy.spec.js, whose `body` starts on line 3. It has the fixture `toy`, whose options are those of a
 * campaign and of the toy driver, and `log`, which appends a line to log.txt.
 */
export function writeToySpec(project: Project, body: string, extension = 'js') {
  return project.write({
    'toy.js': `
      import { appendFileSync } from 'node:fs';
      import { test as base } from 'playwright-faults';
      import { toyDriver } from '${pathToFileURL(join(ROOT, 'specs/support/toy-driver.mjs')).href}';
      export const log = (line) => appendFileSync('log.txt', line + '\\n');
      export const test = base.extend({
        toy: ({ _faultsCampaigns }, use) => use(_faultsCampaigns.searcher(async (options) => toyDriver(options))),
      });`,
    [`toy.spec.${extension}`]: `import { expect, withFaults } from 'playwright-faults';\nimport { log, test } from './toy.js';\n${body.trim()}\n`,
  });
}

export const logOf = (project: Project) => project.read('log.txt').trim().split('\n');
export const errorOf = (result: any): string => result.errors.map(({ message }) => message).join('\n');
export const attachment = (result: any, name: string) => result.attachments.find((each) => each.name === name);
