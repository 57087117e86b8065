import { join } from 'node:path';
import { SetupError } from '../../base/errors.js';
import { writeWhole } from '../../base/files.js';
import { aListOf, aString, rule } from '../../base/options.js';
import { shellWord } from '../../base/words.js';
import { learnStoredSecrets } from '../../browser/secrets.js';
import type { Mirror } from '../../tap/mirror/mirror.js';
import { type SourceStream, tapeOfStreams } from '../../tap/mirror/source-streams.js';
import { linesOf } from '../../tap/mirror/spec-lines.js';
import { trySpec } from '../../tap/mirror/spec-trial.js';
import { codeOf, specOf } from '../../tap/mirror/spec-writer.js';
import { chunksOf } from '../../tap/tape/convert.js';
import { learnSecretsOf, redactTape } from '../../tap/tape/redact.js';
import { writeTape } from '../../tap/tape/store.js';
import type { Controller } from './controller.js';
import type { Kept } from './model.js';
import { existing, replaceTogether } from './out-folder.js';

// A stream that has been silent for this long is open for good, and what the renderer shows has settled.
const SILENCE_MS = 1000;
const TEST_TIMEOUT_MS = 30_000;
const aName = rule(
  'up to 80 letters, digits, spaces, dots, dashes and underscores',
  (name) => typeof name === 'string' && /^[\p{L}\d_][\p{L}\d_. -]{0,79}$/u.test(name),
);

export async function saveTape(
  { mirror, options }: Controller,
  name: string,
  sourceStreams: SourceStream[],
  replacing: string[],
): Promise<Kept> {
  aName(name, 'The name');
  await learnSecretsOfSource(mirror);
  const tape = tapeOfStreams(sourceStreams);
  if (tape.streams.length === 0) throw new SetupError('There is no stream to save yet.');
  const file = join(options.outFolder, `${name}.tape.jsonl`);
  return keep(new Map([[file, (path) => writeTape(path, tape, { redact: options.redact })]]), replacing);
}

export async function writeSpec(
  { mirror, options }: Controller,
  name: string,
  replacing: string[],
  isDraft: boolean,
): Promise<Kept> {
  aName(name, 'The name');
  const { renderer, player } = mirror;
  if (!renderer || renderer.isGone || !renderer.isLocal || renderer.script.streamCount === 0)
    throw new SetupError('A spec repeats what the renderer got since its page loaded, and it has got no stream yet.');
  if (player.has('playing') && performance.now() - mirror.lastChunkAt < SILENCE_MS)
    throw new SetupError('The stream is still arriving. Write the spec when it has ended.');
  if (renderer.script.isTooLong)
    throw new SetupError('Too much has happened for one spec. Reload the renderer, and do the part that you want.');

  // No name gives this file to Save tape, so neither button can replace the other's tape.
  const tapeName = `${name}.spec-tape.jsonl`;
  const [specFile, tapeFile] = [join(options.outFolder, `${name}.spec.ts`), join(options.outFolder, tapeName)];
  const question = takenOf([specFile, tapeFile], replacing);
  if (question) return question;

  await learnSecretsOfSource(mirror);
  const { redact } = options;
  const { script } = renderer;
  const shown = await renderer.texts();
  if (shown.length === 0 || script !== renderer.script)
    throw new SetupError('The renderer does not say what it shows. Let it load, or close its dialog, and try again.');
  const { lines, tape } = linesOf({ script, shown, redact });
  const startedAt = performance.now();
  const failure = isDraft
    ? undefined
    : await trySpec(renderer.page.context().browser()!, lines, redactTape(tape, redact));
  if (failure) return { failure: { code: codeOf(failure.line), message: failure.message } };

  const ampleMs = Math.ceil((3 * (performance.now() - startedAt)) / 10_000) * 10_000;
  const spec = specOf(lines, {
    title: name,
    tapeName,
    isDraft,
    timeoutMs: ampleMs > TEST_TIMEOUT_MS ? ampleMs : undefined,
  });
  const writers = new Map([
    [specFile, (path: string) => writeWhole(path, spec)],
    [tapeFile, (path: string) => writeTape(path, tape, { redact })],
  ]);
  const kept = keep(writers, replacing);
  return 'files' in kept ? { ...kept, command: `npx playwright test ${shellWord(specFile)}` } : kept;
}

/** An answer may repeat a token from a login, or from the source's storage. */
async function learnSecretsOfSource({ sourceStreams, source }: Mirror): Promise<void> {
  for (const { feed } of sourceStreams.all) learnSecretsOf(feed.stream);
  if (source && !source.isGone) await learnStoredSecrets(source.page.context(), source.page);
}

function keep(writers: Map<string, (path: string) => void>, replacing: string[]): Kept {
  const files = [...writers.keys()];
  const question = takenOf(files, replacing);
  if (!question) replaceTogether(writers);
  return question ?? { files };
}

function takenOf(files: string[], replacing: string[]): Kept | undefined {
  aListOf(aString)(replacing, 'The files to replace');
  const taken = existing(files);
  return taken.every((file) => replacing.includes(file)) ? undefined : { taken };
}

/** A redacted `[{ data, ms }]` list, as JSON. A chunk that is not valid UTF-8 is a list of its bytes. */
export async function chunksText({ mirror, options }: Controller, sourceStream: SourceStream): Promise<string> {
  await learnSecretsOfSource(mirror);
  const tape = tapeOfStreams([sourceStream]);
  const chunks = tape.streams.length > 0 ? chunksOf(redactTape(tape, options.redact)) : [];
  const lines = chunks.map(({ data, ms }) => JSON.stringify({ data: typeof data === 'string' ? data : [...data], ms }));
  return `[\n${lines.map((line) => `  ${line}`).join(',\n')}\n]\n`;
}
