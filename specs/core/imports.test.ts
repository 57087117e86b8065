import { readFileSync, readdirSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from '@playwright/test';
import { ROOT } from '../support/runner.js';

// Each folder may import from its own, and from any on a lower level.
const LEVELS = [
  ['src/base'],
  ['src/secrets'],
  ['src/format'],
  ['src/search', 'src/wire', 'src/browser', 'src/linearize', 'src/viewer'],
  ['src/replicas', 'src/tap', 'src/sim'],
  ['fixtures', 'reporters', 'src/cli', 'protocols'],
];

const folderOf = (path: string) => LEVELS.flat().find((folder) => path.startsWith(`${folder}/`));
const levelOf = (path: string) => LEVELS.findIndex((folders) => folders.includes(folderOf(path)!));

function importsOf(file: string) {
  const text = readFileSync(join(ROOT, file), 'utf8');
  return Array.from(
    text.matchAll(/^(?:import|export)( type)?\b[^'";=]*?'([^']+)';|\bimport\('([^']+)'\)/gm),
    ([, type, source, lazy]) => {
      const name = (source ?? lazy)!;
      const isLocal = name.startsWith('.');
      return { isType: !!type, isLocal, name: isLocal ? relative(ROOT, join(ROOT, dirname(file), name)) : name };
    },
  );
}

const sources = ['src', 'fixtures', 'reporters', 'protocols'].flatMap((folder) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.tsx?$/.test(name))
    .map((name) => `${folder}/${name}`),
);

test('imports run one way, and drivers never import each other', () => {
  expect(sources.filter((file) => !folderOf(file))).toEqual([]);
  const isAllowed = (from: string, to: string) =>
    folderOf(to) === folderOf(from) || (levelOf(to) >= 0 && levelOf(to) < levelOf(from));
  const wrong = sources.flatMap((file) =>
    importsOf(file)
      .filter(({ isLocal, name }) => isLocal && !isAllowed(file, name))
      .map(({ name }) => `${file} imports ${name}`),
  );
  expect(wrong).toEqual([]);
});

test("the simulator's engine and the protocols import no package, and nothing of Node's", () => {
  const pure = sources.filter((file) => /^(src\/sim\/engine|protocols)\//.test(file));
  expect(pure.length).toBeGreaterThan(5);
  expect(pure.flatMap((file) => importsOf(file).filter(({ isLocal, isType }) => !isLocal && !isType))).toEqual([]);
});

/** Among the files of a folder. */
function circlesIn(folder: string, { countsTypes }: { countsTypes: boolean }) {
  const cleared = new Set<string>();
  function circlesFrom(file: string, path: string[]): string[] {
    if (path.includes(file)) return [[...path.slice(path.indexOf(file)), file].join(' > ')];
    if (cleared.has(file)) return [];
    cleared.add(file);
    return importsOf(file)
      .filter(({ name, isType }) => name.startsWith(folder) && name.endsWith('.js') && (countsTypes || !isType))
      .flatMap(({ name }) => circlesFrom(name.replace(/\.js$/, '.ts'), [...path, file]));
  }
  const circles = sources.filter((file) => file.startsWith(folder)).flatMap((file) => circlesFrom(file, []));
  expect(cleared.size).toBeGreaterThan(20);
  return circles;
}

test('src/replicas has no circle of imports, not even of types', () => {
  expect(circlesIn('src/replicas/', { countsTypes: true })).toEqual([]);
});

test('src/sim has no circle of imports but of types', () => {
  expect(circlesIn('src/sim/', { countsTypes: false })).toEqual([]);
});
