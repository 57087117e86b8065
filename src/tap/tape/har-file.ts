import { readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { unzipSync } from 'fflate';
import { SetupError, messageOf } from '../../base/errors.js';
import { readText } from '../../base/files.js';
import { parseJson } from '../../format/json.js';
import { validated } from '../../format/schema.js';
import { MAX_TAPE_FILE_BYTES } from '../../format/tape-file.js';
import { bufferOf } from '../../format/tape.js';

export type HarHeaders = { name: string; value: string }[];

export interface SocketMessage {
  type?: string;
  time: number;
  opcode?: number;
  data: string;
}

export interface EventMessage {
  time: number;
  eventName?: string;
  eventId?: string;
  /** Left out of Chrome's sanitized export. */
  data?: string;
}

/** What schemas/har.json checks. A number that is not known is -1. Fields with `_` are Chrome's or Playwright's. */
export interface HarEntry {
  startedDateTime?: string;
  time?: number | null;
  request: { method: string; url: string; headers?: HarHeaders; postData?: { text?: string; _file?: string } };
  response: {
    status: number;
    headers?: HarHeaders;
    content?: { size?: number; mimeType?: string; text?: string; encoding?: string; _file?: string };
    _error?: string | null;
    _failureText?: string;
    _transferSize?: number | null;
  };
  timings?: Partial<Record<'blocked' | 'dns' | 'connect' | 'send' | 'wait' | 'receive', number | null>>;
  _resourceType?: string;
  _webSocketMessages?: SocketMessage[] | null;
  _eventSourceMessages?: EventMessage[] | null;
}

export interface Har {
  /** What to call it in messages. */
  name: string;
  /** The program that wrote it, such as `Playwright`. */
  creator?: string;
  entries: HarEntry[];
  /** Reads a file that an entry's `_file` names. */
  attached(path: string): Buffer;
}

interface Content {
  log: { creator?: { name?: string }; entries: HarEntry[] };
}

// A HAR may come from anyone. Outside its folder, it gets only files that are named as Playwright names them.
const ATTACHMENT_PATH = /^(?!(.*[\\/])?\.\.[\\/])|\/[\da-f]{32,40}\.\w+$/s;

/** Opens a `.har` or `.zip` file, a HAR's text, or its parsed content. */
export function openHar(source: string | URL | object): Har {
  if (source instanceof URL) return openHar(fileURLToPath(source));
  if (typeof source !== 'string' || /^\s*\{/.test(source)) {
    return harOf('The HAR', typeof source === 'string' ? parseJson(source.trim(), 'The HAR') : source, () => {
      throw new Error("give tapeFromHar the HAR's path, and not its content");
    });
  }
  if (/\.zip$/i.test(source)) return openZip(source);
  return harOf(source, parseJson(readText(source, MAX_TAPE_FILE_BYTES), source), (path) => {
    if (!ATTACHMENT_PATH.test(path)) throw new Error("it is outside the HAR's folder");
    return readBytes(join(dirname(source), path));
  });
}

function openZip(file: string): Har {
  try {
    const zip = readBytes(file);
    const unzipped = (what: string, isWanted: (name: string) => boolean): Buffer => {
      const filter = ({ name, originalSize }: { name: string; originalSize: number }): boolean =>
        isWanted(name) && checkSize(originalSize);
      const [bytes] = Object.values(unzipSync(zip, { filter }));
      if (!bytes) throw new Error(`the zip has no ${what}`);
      return bufferOf(bytes);
    };
    const text = new TextDecoder().decode(unzipped('.har file', (name) => /^[^/]+\.har$/.test(name)));
    return harOf(file, parseJson(text, file), (path) => unzipped('such file', (name) => name === path));
  } catch (error) {
    throw error instanceof SetupError ? error : new SetupError(`Cannot read ${file}: ${messageOf(error)}`);
  }
}

function harOf(name: string, content: unknown, attached: Har['attached']): Har {
  const { creator, entries } = validated<Content>('har', content, name).log;
  return { name, creator: creator?.name, entries, attached };
}

function readBytes(file: string): Buffer {
  checkSize(statSync(file).size);
  return readFileSync(file);
}

function checkSize(size: number): true {
  if (size > MAX_TAPE_FILE_BYTES) throw new Error(`it has ${size} bytes, and the limit is ${MAX_TAPE_FILE_BYTES}`);
  return true;
}
