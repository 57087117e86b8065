import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError } from '../../format/errors.js';
import { writeWhole } from '../../format/files.js';
import { rule } from '../../format/options.js';
import { shellWord } from '../../format/words.js';
import { specOf } from '../../tap/mirror/spec-writer.js';
import { type Take, tapeOfTakes } from '../../tap/mirror/takes.js';
import { chunksOf } from '../../tap/tape/convert.js';
import { redactTape } from '../../tap/tape/redact.js';
import { writeTape } from '../../tap/tape/store.js';
import type { Desk } from './desk.js';
import type { Kept } from './model.js';

// A stream that has been silent for this long is open for good, and what the renderer shows has settled.
const SILENCE_MS = 1000;
const aName = rule(
  'up to 80 letters, digits, spaces, dots, dashes and underscores',
  (name) => typeof name === 'string' && /^[\p{L}\d_][\p{L}\d_. -]{0,79}$/u.test(name),
);

export function saveTape({ options }: Desk, name: string, takes: Take[], replace: boolean): Kept {
  aName(name, 'The name');
  const tape = tapeOfTakes(takes);
  if (tape.streams.length === 0) throw new SetupError('There is no stream to save yet.');
  const file = join(options.outFolder, `${name}.tape.jsonl`);
  if (!replace && existsSync(file)) return { taken: file };
  writeTape(file, tape, { redact: options.redact });
  return { files: [file] };
}

export async function writeSpec({ mirror, options }: Desk, name: string, replace: boolean): Promise<Kept> {
  aName(name, 'The name');
  const { renderer, player } = mirror;
  if (!renderer || renderer.isGone || !renderer.isLocal || renderer.script.showings.length === 0)
    throw new SetupError('A spec repeats what the renderer got since its page loaded, and it has got no stream yet.');
  if (player.has('playing') && performance.now() - mirror.lastChunkAt < SILENCE_MS)
    throw new SetupError('The stream is still arriving. Write the spec when it has ended.');
  if (renderer.script.isTooLong)
    throw new SetupError('Too much has happened for one spec. Reload the renderer, and do the part that you want.');

  const tapeName = `${name}.tape.jsonl`;
  const files = [join(options.outFolder, `${name}.spec.ts`), join(options.outFolder, tapeName)] as const;
  const taken = files.find((file) => existsSync(file));
  if (taken && !replace) return { taken };
  const { redact } = options;
  const { spec, tape } = specOf({
    title: name,
    tapeName,
    script: renderer.script,
    shown: await renderer.texts(),
    redact,
  });
  writeTape(files[1], tape, { redact });
  writeWhole(files[0], spec);
  return { files: [...files], command: `npx playwright test ${shellWord(files[0])}` };
}

/** A redacted `[{ data, ms }]` list, as JSON. A chunk that is not valid UTF-8 is a list of its bytes. */
export function chunksText({ options }: Desk, take: Take): string {
  const tape = tapeOfTakes([take]);
  const chunks = tape.streams.length > 0 ? chunksOf(redactTape(tape, options.redact)) : [];
  const lines = chunks.map(({ data, ms }) => JSON.stringify({ data: typeof data === 'string' ? data : [...data], ms }));
  return `[\n${lines.map((line) => `  ${line}`).join(',\n')}\n]\n`;
}
