import { lstatSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { HarnessError, SetupError, messageOf } from '../../base/errors.js';

/** Those of these files that are there. A link counts, also one that leads nowhere. */
export function existing(files: readonly string[]): string[] {
  return files.filter((file) => {
    const found = lstatSync(file, { throwIfNoEntry: false });
    if (found?.isDirectory()) throw new SetupError(`${file} is a folder. Choose another name.`);
    return found;
  });
}

/**
 * Replaces files of one folder: all of them, or none. Each writer gets a path to write to.
 * A link is replaced itself, since the user has not agreed to lose the file that it leads to.
 */
export function replaceTogether(writers: ReadonlyMap<string, (path: string) => void>): void {
  const files = [...writers.keys()];
  const folder = dirname(files[0]!);
  const renames: [from: string, to: string][] = [];
  let staging: string | undefined;
  const staged = (file: string, age: 'new' | 'old'): string => join(staging!, `${age}-${basename(file)}`);
  try {
    mkdirSync(folder, { recursive: true });
    staging = mkdtempSync(join(folder, '.playwright-faults-'));
    for (const [file, write] of writers) write(staged(file, 'new'));
    const moves: typeof renames = [
      ...existing(files).map((file): [string, string] => [file, staged(file, 'old')]),
      ...files.map((file): [string, string] => [staged(file, 'new'), file]),
    ];
    for (const move of moves) {
      renameSync(...move);
      renames.unshift(move);
    }
  } catch (error) {
    // If this fails too, the old files stay in the staging folder.
    for (const [from, to] of renames) renameSync(to, from);
    if (staging) rmSync(staging, { recursive: true, force: true });
    throw new HarnessError(`Cannot write ${files.join(' and ')}, so nothing was changed: ${messageOf(error)}`);
  }
  rmSync(staging, { recursive: true, force: true });
}
