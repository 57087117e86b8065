import { fileURLToPath } from 'node:url';
import { SetupError } from '../../base/errors.js';
import { writeWhole } from '../../base/files.js';
import { fields, rule } from '../../base/options.js';
import { MAX_TAPE_FILE_BYTES, parseTape, readTapeFile, tapeText } from '../../format/tape-file.js';
import type { Tape } from '../../format/tape.js';
import { aTape, isTape } from './convert.js';
import { type Redact, aRedact, redactTape } from './redact.js';

/** A tape, or its file. */
export type TapeSource = string | URL | Tape;

const isFile = (value: unknown): value is string | URL => typeof value === 'string' || value instanceof URL;
export const aFile = rule('a path', isFile);

export const aTapeSource = rule('a path or a tape', (value) => isFile(value) || isTape(value));

export function readTape(file: string | URL): Tape {
  aFile(file, "The tape's file");
  return readTapeFile(pathOf(file));
}

/** Redacts the tape, and replaces the file whole or not at all. */
export function writeTape(file: string | URL, tape: Tape, options: { redact?: Redact } = {}): void {
  aFile(file, 'The first argument of writeTape');
  aTape(tape, 'The second argument of writeTape');
  fields({ redact: aRedact })(options, 'writeTape');
  const text = tapeText(redactTape(tape, options.redact));
  if (Buffer.byteLength(text) > MAX_TAPE_FILE_BYTES) {
    throw new SetupError(`${pathOf(file)} would be over the limit of ${MAX_TAPE_FILE_BYTES} bytes for a tape.`);
  }
  // A good tape is never replaced by one that cannot be read.
  parseTape(text, `The tape for ${pathOf(file)}`);
  writeWhole(pathOf(file), text);
}

/** A tape to replay, and what to call it in messages. */
export function loadTape(source: TapeSource): { tape: Tape; name: string } {
  aTapeSource(source, 'The tape');
  const loaded = isFile(source) ? { tape: readTape(source), name: pathOf(source) } : { tape: source, name: 'the tape' };
  if (loaded.tape.streams.length === 0) throw new SetupError(`There is no stream on ${loaded.name}.`);
  return loaded;
}

function pathOf(file: string | URL): string {
  return file instanceof URL ? fileURLToPath(file) : file;
}
