import type { Page } from '@playwright/test';
import { callUser } from '../../browser/callback.js';

import { tapeText } from '../../format/tape-file.js';
import { urlMatcher } from '../../format/url-pattern.js';
import { Recorder } from '../record/recorder.js';
import { nothingRecorded, tapeOf } from '../record/recording.js';
import { redactTape } from '../tape/redact.js';
import type { TapOptions } from './options.js';
import { setupError } from './reading.js';

const LIMIT_MS = 120_000;
const REQUEST_LIMIT_MS = 10_000;
// How long nothing must come before the run is over: with all streams ended, with one open, and with none begun.
const SILENCE_MS = { ended: 300, open: 3000, unanswered: 60_000 };

/** Records one real run, and gives the text of its redacted tape. */
export async function recordLiveTape(page: Page, options: TapOptions<unknown>, baseURL?: string): Promise<string> {
  const recorder = await Recorder.start(page, { matches: urlMatcher(options.url!, baseURL) });
  const { feeds, changed } = recorder;
  try {
    await callUser('`run`', LIMIT_MS, () => options.run(page)).catch((error: Error) => {
      throw setupError(error);
    });
    await changed.until(() => feeds.size > 0, REQUEST_LIMIT_MS);

    const progress = (): string => [...feeds].map(({ stream, hasEnded }) => [stream.chunks.length, hasEnded]).join();
    for (const until = performance.now() + LIMIT_MS; performance.now() < until;) {
      const [before, open] = [progress(), [...feeds].filter(({ hasEnded }) => !hasEnded)];
      const hasData = [...feeds].some(({ stream }) => stream.chunks.some(({ from }) => !from));
      const silenceMs = SILENCE_MS[open.length === 0 ? 'ended' : hasData ? 'open' : 'unanswered'];
      if (!(await changed.until(() => progress() !== before, silenceMs))) break;
    }
    const tape = tapeOf(recorder, feeds);
    if (tape.streams.length === 0) throw nothingRecorded(recorder, options.url!, REQUEST_LIMIT_MS);
    return tapeText(redactTape(tape, options.redact));
  } finally {
    await recorder.stop();
  }
}
