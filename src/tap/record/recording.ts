import type { Page } from '@playwright/test';
import { SetupError } from '../../base/errors.js';
import { aUrlPattern, anInteger, fields } from '../../base/options.js';
import { type UrlPattern, urlMatcher } from '../../base/url-pattern.js';
import { listed, seconds } from '../../base/words.js';
import { learnStoredSecrets, watchForSecrets } from '../../browser/secrets.js';
import type { Tape } from '../../format/tape.js';
import type { Feed } from '../feed.js';
import { timeoutIn, withNoArguments } from '../options.js';
import { endpointOf } from '../tape/catalogue.js';
import { type Redact, aRedact, redactTape } from '../tape/redact.js';
import { aFile, writeTape } from '../tape/store.js';
import { warnOnConsole } from '../warn.js';
import { Recorder } from './recorder.js';
import { streamsEnded } from './streams-ended.js';

export interface RecordOptions {
  /** A glob, a RegExp or a predicate, as in `page.route`. Default: every fetch, XHR, EventSource and WebSocket. */
  url?: UrlPattern;
  /** Secrets of your own, besides credentials. */
  redact?: Redact;
  /** For all bodies together. Default: 64 MiB; at most 256 MiB. Past it, recording stops and `save` throws. */
  maxBytes?: number;
}

export interface SaveOptions {
  /** How long to wait for a first request, and for open responses to end. Default: 10,000. */
  timeoutMs?: number;
}

export interface Recording {
  /** Waits for open responses to end, redacts, and writes all that was recorded so far. */
  save(file: string | URL, options?: SaveOptions): Promise<void>;
  /** What `save` would write. */
  tape(options?: SaveOptions): Promise<Tape>;
  /** Stops watching. What was recorded can still be saved. */
  stop(): Promise<void>;
}

export const SAVE_TIMEOUT_MS = 10_000;

export async function record(page: Page, options: RecordOptions, baseURL?: string): Promise<Recording> {
  fields({ url: aUrlPattern, redact: aRedact, maxBytes: anInteger(1, 256 * 1024 * 1024) })(options, 'tap.record');
  const { url = '**', redact, maxBytes } = options;
  watchForSecrets(page.context());
  const recorder = await Recorder.start(page, { matches: urlMatcher(url, baseURL), maxBytes });

  async function recorded(timeoutMs: number): Promise<Tape> {
    const { feeds, changed } = recorder;
    const isStopped = (): boolean => recorder.isStopped || !!recorder.unseen;
    await streamsEnded({ feeds: () => [...feeds, ...recorder.undecided], changed, isStopped }, timeoutMs);
    await recorder.searched;
    const tape = tapeOf(recorder, feeds);
    if (tape.streams.length === 0) throw nothingRecorded(recorder, url, timeoutMs);
    warnOfOpen([...feeds, ...recorder.undecided]);
    await learnStoredSecrets(page.context());
    return tape;
  }

  return {
    async save(file, ...args) {
      aFile(file, 'The file to save to');
      writeTape(file, await recorded(timeoutIn(args, 'save', SAVE_TIMEOUT_MS)), { redact });
    },
    tape: async (...args) => redactTape(await recorded(timeoutIn(args, 'tape', SAVE_TIMEOUT_MS)), redact),
    stop: withNoArguments('stop', () => recorder.stop()),
  };
}

/** These feeds as a tape, not yet redacted. Throws if a byte of them is missing. */
export function tapeOf(recorder: Recorder, feeds: Iterable<Feed>): Tape {
  // A request that was called off before any answer has nothing to replay.
  const answered = [...feeds].filter(({ hasHead, stream }) => hasHead || stream.end.how === 'reset');
  const error = recorder.overflow ?? recorder.unseen ?? answered.map((feed) => recorder.gapIn(feed)).find(Boolean);
  if (error) throw error;
  return { streams: answered.map(({ stream }) => stream) };
}

export function nothingRecorded({ passedOver }: Recorder, url: UrlPattern, waitedMs: number): SetupError {
  const others = listed([...passedOver].slice(0, 8));
  const advice = others ? `The page asked for ${others}.` : 'Only requests that start during the recording count.';
  return new SetupError(
    `Nothing was recorded: no request to ${String(url)} was answered within ${seconds(waitedMs)}. ${advice}`,
  );
}

/** Says which responses a tape of these feeds has only in part, or not at all. */
export function warnOfOpen(feeds: Iterable<Feed>): void {
  for (const { stream, hasHead } of feeds) {
    if (stream.kind !== 'http' || stream.end.how !== 'open') continue;
    const what = hasHead
      ? 'had not ended. The tape has what came so far, and replays it as open.'
      : 'had not been answered, and is not on the tape.';
    warnOnConsole(`${endpointOf(stream)} ${what}`);
  }
}
