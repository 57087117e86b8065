import { once } from 'node:events';
import { Project } from './runner.js';

/** A change to an example's source. `from` must be in the file exactly once. */
export interface Replacement {
  file: string;
  from: string;
  to: string;
}

export interface ExampleServer {
  /** For `baseURL`. */
  origin: string;
  close(): Promise<void>;
}

export function replaceIn(project: Project, replacements: readonly Replacement[]) {
  for (const { file, from, to } of replacements) {
    const parts = project.read(file).split(from);
    if (parts.length !== 2) throw new Error(`${file} has this text ${parts.length - 1} times, and not once: ${from}`);
    project.write({ [file]: parts.join(to) });
  }
}

/** Starts the server of a copy of examples/<name> on an ephemeral port, in a process of its own. */
export async function startExample(
  name: string,
  { replacements = [], env = {} }: { replacements?: readonly Replacement[]; env?: Record<string, string> } = {},
): Promise<ExampleServer> {
  const project = new Project().copyExample(name);
  replaceIn(project, replacements);
  const { child, printed, done } = project.start('server.mjs', [], { ...env, PORT: '0' });
  await Promise.race([once(child.stdout, 'data'), done]);
  const origin = /http:\/\/127\.0\.0\.1:\d+$/m.exec(printed())?.[0];
  async function close() {
    child.kill();
    await done;
    project.remove();
  }
  if (origin) return { origin, close };
  await close();
  throw new Error(`The server of examples/${name} did not start:\n${printed()}`);
}
