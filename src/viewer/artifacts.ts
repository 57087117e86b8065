import { join } from 'node:path';
import { messageOf } from '../base/errors.js';
import { nthName, prettyJson, writeWhole } from '../base/files.js';
import { redactCounterexample } from '../format/counterexample-secrets.js';
import type { Finding } from '../format/finding.js';
import { redactLines, redactText } from '../secrets/redact.js';
import { counterexampleMarkdown } from './markdown.js';

export interface Artifact {
  name: string;
  contentType: string;
  path: string;
}

/** Writes all that a failed campaign attaches, but for Playwright's own trace. `index` numbers the attachments. */
export async function writeFinding(finding: Finding, folder: string, index = 0): Promise<Artifact[]> {
  const counterexample = redactCounterexample(finding.counterexample);
  const artifacts = [
    writeArtifact(folder, 'counterexample.json', 'application/json', prettyJson(counterexample)),
    writeArtifact(folder, 'counterexample.md', 'text/markdown', counterexampleMarkdown(finding)),
    ...(finding.trace ? await writeTrace(finding.trace, folder, counterexample.test.titlePath.join(' › ')) : []),
  ];
  return artifacts.map((artifact) => ({ ...artifact, name: nthName(artifact.name, index) }));
}

/** Writes a trace and its pictures. They get `title` if the trace has none. */
export async function writeTrace(trace: string, folder: string, title?: string): Promise<Artifact[]> {
  const text = redactLines(trace);
  const written = writeArtifact(folder, 'trace.jsonl', 'application/jsonl', text);
  try {
    const { svg, html } = (await import('./pictures.js')).picturesOf(text, written.name, title && redactText(title));
    return [
      writeArtifact(folder, 'timeline.svg', 'image/svg+xml', svg),
      writeArtifact(folder, 'timeline.html', 'text/html', html),
      written,
    ];
  } catch (error) {
    // The failure that the trace explains matters more than its picture.
    console.warn(`Warning: no timeline was drawn. ${messageOf(error)}`);
    return [written];
  }
}

function writeArtifact(folder: string, name: string, contentType: string, content: string): Artifact {
  const path = join(folder, name);
  writeWhole(path, content);
  return { name, contentType, path };
}
