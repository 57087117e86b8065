import { join } from 'node:path';
import { prettyJson, writeWhole } from '../format/files.js';
import type { Finding } from '../format/finding.js';
import { counterexampleMarkdown } from './markdown.js';

export interface Artifact {
  name: string;
  contentType: string;
  path: string;
}

/** Writes all that a failed campaign attaches, but for Playwright's own trace. */
export async function writeFinding(finding: Finding, folder: string): Promise<Artifact[]> {
  return [
    writeArtifact(folder, 'counterexample.json', 'application/json', prettyJson(finding.counterexample)),
    writeArtifact(folder, 'counterexample.md', 'text/markdown', counterexampleMarkdown(finding)),
    ...(finding.trace ? await writeTrace(finding.trace, folder) : []),
  ];
}

/** Writes a trace and its pictures. */
export async function writeTrace(trace: string, folder: string): Promise<Artifact[]> {
  return [writeArtifact(folder, 'trace.jsonl', 'application/jsonl', trace)];
}

function writeArtifact(folder: string, name: string, contentType: string, content: string): Artifact {
  const path = join(folder, name);
  writeWhole(path, content);
  return { name, contentType, path };
}
