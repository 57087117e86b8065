import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from '@playwright/test';
import { ROOT, test } from '../support/runner.js';

const pages = [
  'README.md',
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
