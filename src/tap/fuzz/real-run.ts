import type { Page } from '@playwright/test';
import { SetupError } from '../../base/errors.js';
import { urlMatcher } from '../../base/url-pattern.js';
import { seconds } from '../../base/words.js';
import { TIMED_OUT, callUser, within } from '../../browser/callback.js';
import { learnStoredSecrets, watchForSecrets } from '../../browser/secrets.js';
import { tapeText } from '../../format/tape-file.js';
import type { Feed } from '../feed.js';
import { noop } from '../noop.js';
import { Recorder } from '../record/recorder.js';
import { nothingRecorded, tapeOf, warnOfOpen } from '../record/recording.js';
import { redactTape } from '../tape/redact.js';
import type { TapOptions } from './options.js';
import { setupError } from './reading.js';

const LIMIT_MS = 120_000;
const REQUEST_LIMIT_MS = 10_000;
// How long nothing must come before the run is over: after a stream's end, on a connection that has no end of its
// own, and while the server may be thinking.
const SILENCE_MS = { ended: 300, endless: 3000, thinking: 60_000 };

/** Records one real run, and gives the text of its redacted tape. */
export async function recordRealRun(page: Page, options: TapOptions<unknown>, baseURL?: string): Promise<string> {
  watchForSecrets(page.context());
  const recorder = await Recorder.start(page, { matches: urlMatcher(options.url!, baseURL) });
  const { feeds, changed } = recorder;
  try {
    await callUser('`run`', LIMIT_MS, () => options.run(page)).catch((error: Error) => {
      throw setupError(error);
    });
    await changed.until(() => feeds.size > 0, REQUEST_LIMIT_MS);

    const progress = (): string => [...feeds].map(({ stream, hasEnded }) => [stream.chunks.length, hasEnded]).join();
    for (const until = performance.now() + LIMIT_MS; performance.now() < until;) {
      const before = progress();
      const silenceMs = Math.max(SILENCE_MS.ended, ...[...feeds].map((feed) => silenceFor(feed, recorder)));
      const hasMore = (): boolean => progress() !== before;
      if (await changed.until(hasMore, silenceMs)) continue;
      const askedAt = performance.now();
      await untilFree(page, until - askedAt);
      // It may answer us before it tells of what has piled up.
      if (!(await changed.until(hasMore, Math.min(performance.now() - askedAt, SILENCE_MS.endless)))) break;
    }
    await recorder.searched;
    const tape = tapeOf(recorder, feeds);
    if (tape.streams.length === 0) throw nothingRecorded(recorder, options.url!, REQUEST_LIMIT_MS);
    warnOfOpen(feeds);
    await learnStoredSecrets(page.context());
    const { streams } = redactTape(tape, options.redact);
    // This tape is for this campaign alone, so it is known what its replays need.
    const needsBody = options.match?.includes('body');
    return tapeText({
      streams: needsBody ? streams : streams.map((stream) => ({ ...stream, requestBody: undefined })),
    });
  } finally {
    await recorder.stop();
  }
}

/** A page that is busy tells nothing of its streams, so a silence may be its own, and the tape would lack the rest. */
async function untilFree(page: Page, leftMs: number): Promise<void> {
  const asked = page.evaluate('0').catch(noop);
  if ((await within(Math.max(leftMs, REQUEST_LIMIT_MS), asked)) !== TIMED_OUT) return;
  throw new SetupError(
    `The page is still blocked ${seconds(LIMIT_MS)} after \`run\`, so its stream could not be recorded whole. Its script takes that long over this answer, or never ends.`,
  );
}

function silenceFor(feed: Feed, { eventSources }: Recorder): number {
  if (feed.hasEnded) return SILENCE_MS.ended;
  const isEndless = feed.stream.kind === 'websocket' || eventSources.has(feed);
  return isEndless && feed.stream.chunks.some(({ from }) => !from) ? SILENCE_MS.endless : SILENCE_MS.thinking;
}
