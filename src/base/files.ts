import { mkdirSync, readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { HarnessError, SetupError, messageOf } from './errors.js';

/** Reads a UTF-8 file, without its byte order mark if it has one. One that `mayBeTorn` may end inside a character. */
export function readText(file: string, maxBytes: number, { mayBeTorn = false } = {}): string {
  try {
    const { size } = statSync(file);
    if (size > maxBytes) throw new Error(`it has ${size} bytes, and the limit is ${maxBytes}`);
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file), { stream: mayBeTorn });
  } catch (error) {
    throw new SetupError(`Cannot read ${file}: ${messageOf(error)}`);
  }
}

/** Replaces a file whole or not at all, and makes its folder. Synchronous, so that a busy loop cannot delay it. */
export function writeWhole(file: string, content: string | Buffer): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileAtomic.sync(file, content, { fsync: false });
  } catch (error) {
    throw new HarnessError(`Cannot write ${file}: ${messageOf(error)}`);
  }
}

export function prettyJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** `timeline.svg` for the first of its kind, then `timeline-2.svg`. */
export function nthName(name: string, index: number): string {
  return index === 0 ? name : name.replace(/(\.\w+)?$/, `-${index + 1}$1`);
}
