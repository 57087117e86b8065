import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { test as base } from '@playwright/test';
import { userEnvironment } from '../support/runner.js';

/** Runs a command as a user would, with this Node first on PATH. */
export function shell(cwd: string, command: string[], { node = process.execPath, env = {} } = {}) {
  const inherited = Object.entries(userEnvironment()).filter(
    ([name]) => !/^npm_/i.test(name) || /registry|cache/i.test(name),
  );
  const PATH = [
    dirname(node),
    ...process.env.PATH!.split(delimiter).filter((folder) => !folder.includes('node_modules')),
  ].join(delimiter);
  const { status, stdout, stderr } = spawnSync(command[0]!, command.slice(1), {
    cwd,
    encoding: 'utf8',
    env: { ...Object.fromEntries(inherited), PATH, ...env },
  });
  return { code: status, output: stripVTControlCharacters(`${stdout}${stderr}`) };
}

/** Like `shell`, for a command that has to work for the proof to go on. */
export function must(...args: Parameters<typeof shell>) {
  const { code, output } = shell(...args);
  if (code !== 0) throw new Error(`${args[1].join(' ')} failed:\n${output}`);
  return output;
}

/** This Node, and the other versions whose paths NODE_BINARIES lists. */
export const NODES = [process.execPath, ...(process.env.NODE_BINARIES?.split(delimiter).filter(Boolean) ?? [])];

export function nodeOfVersion(major: number) {
  return NODES.find((node) => must('.', [node, '--version']).startsWith(`v${major}.`));
}

export const test = base.extend<{ scratch: string }>({
  async scratch({}, use) {
    const folder = mkdtempSync(join(tmpdir(), 'faults-proof-'));
    await use(folder);
    rmSync(folder, { recursive: true, force: true });
  },
});
