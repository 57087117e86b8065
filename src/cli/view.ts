import { existsSync, mkdtempSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { SetupError } from '../base/errors.js';
import { readText, writeWhole } from '../base/files.js';
import { shellWord } from '../base/words.js';
import type { Counterexample } from '../format/counterexample.js';
import { checkFormat } from '../format/json.js';
import { MAX_TRACE_BYTES, parseTrace } from '../format/trace-reader.js';
import { redactLines, redactText } from '../secrets/redact.js';
import { timelineHtml } from '../viewer/html.js';
import { Timeline } from '../viewer/model/timeline.js';
import { openTimeline } from './open-timeline.js';

const TRACE_NAME = 'trace.jsonl';

export async function view(file: string, { out }: { out?: string }): Promise<void> {
  const { path, text, title } = traceFor(file);
  const { warnings } = new Timeline(parseTrace(text, path));
  for (const warning of warnings) console.error(`warning: ${warning}`);
  if (out !== undefined && (out === '' || [file, path].some((input) => resolve(input) === resolve(out)))) {
    throw new SetupError('--out needs the name of a file other than the one to view, such as timeline.html.');
  }
  const page = out ?? join(mkdtempSync(join(tmpdir(), 'playwright-faults-')), 'timeline.html');
  writeWhole(page, timelineHtml(redactLines(text), basename(path), title && redactText(title)));
  if (out === undefined) await openTimeline(page);
  else console.log(`Wrote ${out}`);
}

/** `file` is a trace, a counterexample with one beside it, or their folder. */
function traceFor(file: string): { path: string; text: string; title?: string } {
  const read = (path: string): { path: string; text: string } => ({
    path,
    text: readText(path, MAX_TRACE_BYTES, { mayBeTorn: true }),
  });
  if (existsSync(file) && statSync(file).isDirectory()) return read(join(file, TRACE_NAME));
  const given = read(file);
  const counterexample = asCounterexample(given.text);
  if (!counterexample) return given;
  checkFormat(counterexample, 'counterexample', 1, file);
  const beside = join(dirname(file), TRACE_NAME);
  if (existsSync(beside)) return { ...read(beside), title: counterexample.test?.titlePath?.join?.(' › ') };
  throw new SetupError(
    `${file} is a counterexample with no ${TRACE_NAME} beside it. To get one, replay it: FAULTS_REPLAY=${shellWord(file)} npx playwright test`,
  );
}

function asCounterexample(text: string): Partial<Counterexample> | undefined {
  try {
    const value = JSON.parse(text) as Partial<Counterexample>;
    return value.format === 'playwright-faults/counterexample' ? value : undefined;
  } catch {
    return undefined;
  }
}
