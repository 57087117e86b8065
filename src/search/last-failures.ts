import { existsSync, readdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { SetupError } from '../base/errors.js';
import { nthName, writeWhole } from '../base/files.js';
import { type TestIdentity, readCounterexample } from '../format/counterexample.js';
import type { Stored } from './regressions.js';
import { nameFor, slugOf } from './report-folder.js';
import type { Part } from './settings.js';

const FILE = 'counterexample.json';
const EXPECTED_MARK = 'expected';

/** Which of the tests that run one campaign: parts and `--repeat-each` multiply it. */
export interface Copy {
  part: Part;
  repeat: Part;
}

/** The counterexamples that one campaign has left in the report folder. Each stays until the campaign passes it. */
export class LastFailures {
  private readonly all: Stored[];

  constructor(
    private readonly folder: string,
    private readonly test: TestIdentity,
    private readonly copy: Copy,
  ) {
    const names = existsSync(folder) ? readdirSync(folder).sort() : [];
    this.all = names
      .filter((name) => name.startsWith(`${slugOf(test)}-`))
      .flatMap((name) => readIfWhole(join(folder, name, FILE)))
      .filter((stored) => isDeepStrictEqual(stored.counterexample.test, test) && this.isOwn(stored));
  }

  /** Those that failed their test. */
  get toReplay(): Stored[] {
    return this.all.filter(({ file }) => !existsSync(join(dirname(file), EXPECTED_MARK)));
  }

  /** The first file for that seed that is not `taken`. */
  fileFor(seed: number, taken: readonly string[] = []): string {
    const name = this.nameFor(seed, this.copy.part.index, this.copy.repeat.index);
    for (let index = 0; ; index++) {
      const file = join(this.folder, nthName(name, index), FILE);
      if (!taken.includes(file)) return file;
    }
  }

  remove(except: readonly string[] = []): void {
    for (const { file } of this.all.splice(0))
      if (!except.includes(file)) rmSync(dirname(file), { recursive: true, force: true });
  }

  /** The first copy also takes those of copies that no longer exist. */
  private isOwn({ file, counterexample: { seed } }: Stored): boolean {
    const { part, repeat } = this.copy;
    const isUnder = (name: string): boolean => `${basename(dirname(file))}-`.startsWith(`${name}-`);
    if (isUnder(this.nameFor(seed, part.index, repeat.index))) return true;
    if (part.index > 0 || repeat.index > 0) return false;
    const names = Array.from({ length: part.of * repeat.of }, (_, index) =>
      this.nameFor(seed, index % part.of, Math.floor(index / part.of)),
    );
    return !names.some(isUnder);
  }

  private nameFor(seed: number, part: number, repeat: number): string {
    return nameFor(this.test, [seed, part, repeat]);
  }
}

/** Its test caught the failure and passed, as one of the search itself does. A replay would stand in for that search. */
export function markAsExpected(file: string): void {
  writeWhole(join(dirname(file), EXPECTED_MARK), '');
}

/** What cannot be read may not be ours, and is left alone. */
function readIfWhole(file: string): Stored[] {
  try {
    return [{ file, counterexample: readCounterexample(file) }];
  } catch (error) {
    if (error instanceof SetupError) return [];
    throw error;
  }
}
