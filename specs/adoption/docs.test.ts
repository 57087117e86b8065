import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from '@playwright/test';
import { ESLint } from 'eslint';
import { readTape } from 'playwright-faults/tape';
import { readSettings } from '../../dist/src/tap/mirror/settings.js';
import { ROOT, test } from '../support/runner.js';

const pages = [
  'README.md',
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  ...readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const squeezed = (code: string) => code.replace(/\s+/g, ' ').trim();

const blocks = pages.flatMap((page) =>
  Array.from(
    read(page).matchAll(/(?:<!-- file: (\S+) -->\s*)?^```(\w*)\n([^]*?)^```$/gm),
    ([, file, language, code]) => ({ page, file, language, code: code! }),
  ),
);

test('each excerpt in the docs is in the file that it names', () => {
  const excerpts = blocks.filter(({ file }) => file);
  expect(excerpts.length).toBeGreaterThan(0);
  for (const { page, file, code } of excerpts)
    expect.soft(squeezed(read(file!)), `${page} quotes ${file}`).toContain(squeezed(code));
});

test('all other TypeScript in the docs type-checks', async ({ project }) => {
  const modules = blocks.filter(({ file, language }) => !file && language === 'ts');
  project.write(Object.fromEntries(modules.map(({ page, code }, index) => [`${page}.${index}.ts`, code])));
  expect(await project.typeCheck()).toEqual({ code: 0, output: '' });
});

test('the tape, the settings and the lint config in the docs are taken by their readers', async ({ project }) => {
  const written = (page: string, name: string) => {
    const { code } = blocks.find((each) => each.page === `docs/${page}.md` && name.endsWith(`.${each.language}`))!;
    return project.write({ [name]: code }).path(name);
  };
  expect(readTape(written('tape-format', 'tape.jsonl')).streams[0]!.chunks).toHaveLength(3);
  expect(readSettings(written('mirror', 'settings.json')).endpoints).toHaveLength(1);
  written('sim', 'eslint.config.js');
  project.write({ 'src/protocol/clock.js': 'Date.now();' });
  const [result] = await new ESLint({ cwd: project.folder }).lintFiles('src');
  expect(result!.errorCount).toBeGreaterThan(0);
});

test('each link in the docs leads somewhere', () => {
  const anchorsOf = (page: string) =>
    Array.from(read(page).matchAll(/^#+ (.*)/gm), ([, title]) =>
      title!
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = pages.flatMap((page) =>
    Array.from(
      read(page)
        .replace(/^```[^]*?^```$/gm, '')
        .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
    ).flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor))
        ? []
        : [`${page}: ${link}`];
    }),
  );
  expect(broken).toEqual([]);
});
