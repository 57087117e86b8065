import type { Locator, Page } from '@playwright/test';
import { SetupError } from '../../base/errors.js';
import { aListOf, aNumber, aRecordOf, aString, aUrlPattern, fields, rule } from '../../base/options.js';
import { listed } from '../../base/words.js';
import { learnStoredSecrets, watchForSecrets } from '../../browser/secrets.js';
import type { Feed } from '../feed.js';
import { aNumericSpeed, timeoutIn, withNoArguments } from '../options.js';
import { SAVE_TIMEOUT_MS, warnOfOpen } from '../record/recording.js';
import { streamsEnded } from '../record/streams-ended.js';
import { type PlacedFault, aStreamFault } from '../replay/faults.js';
import { type Redact, aRedact } from '../tape/redact.js';
import { aFile, writeTape } from '../tape/store.js';
import { warnOnConsole } from '../warn.js';
import { DEFAULT_WAIT_MS } from './live-library.js';
import { Mirror } from './mirror.js';
import type { MirroredEndpoint } from './routes.js';
import type { SideHooks } from './side.js';
import { tapeOfStreams } from './source-streams.js';
import type { PairState } from './timeline.js';

export interface MirrorOptions {
  endpoints: readonly MirroredEndpoint[];
  /** Elements of the source. Each pairs with the renderer's element whose `data-tap-tag` is its name. */
  tags?: Record<string, Locator>;
  /** Placed faults in what the renderer gets, as in `tap.replay`. */
  faults?: readonly PlacedFault[];
  /** For a stream that has already ended: 1 (the default) is its own timing, and Infinity has no waits. */
  speed?: number;
  /** How long a request waits for a new stream before it gets the last one again. Default: 2,000. */
  waitMs?: number;
  /** Secrets of your own, for `save`. */
  redact?: Redact;
}

export interface Mirroring {
  /** Waits up to `timeoutMs` (default 10,000) for open responses to end, redacts, and writes the source's streams. */
  save(file: string | URL, options?: { timeoutMs?: number }): Promise<void>;
  /** What the paired elements have shown, up to now. */
  timeline(): Promise<PairState[]>;
  /** Resets open responses, and lets go of both pages. What was recorded can still be saved. */
  stop(): Promise<void>;
}

const aLocator = rule('a locator', (value) => typeof (value as Locator | undefined)?.evaluateAll === 'function');
const RULES = {
  endpoints: aListOf(fields({ from: aUrlPattern, to: aUrlPattern, method: aString }, ['from', 'to'])),
  tags: aRecordOf(aLocator),
  faults: aListOf(aStreamFault),
  speed: aNumericSpeed,
  waitMs: aNumber(0),
  redact: aRedact,
};

export async function startMirror(
  source: Page,
  renderer: Page,
  options: MirrorOptions,
  hide: SideHooks['hide'],
): Promise<Mirroring> {
  fields(RULES, ['endpoints'])(options, 'tap.mirror');
  const { endpoints, tags = {}, faults = [], speed = 1, waitMs = DEFAULT_WAIT_MS, redact } = options;
  const [stray] = Object.entries(tags).find(([, locator]) => locator.page() !== source) ?? [];
  if (stray !== undefined) throw new SetupError(`tap.mirror.tags.${stray} must be a locator of the source page.`);

  watchForSecrets(source.context());
  const mirror = new Mirror({ recordsAll: false, hide, warn: warnOnConsole });
  Object.assign(mirror.player, { faults, speed });
  mirror.library.waitMs = waitMs;
  mirror.expose(endpoints);
  try {
    await hide(async () => {
      // The renderer first: if it is refused, the source has not been touched.
      await mirror.setRenderer(renderer);
      await mirror.setSource(source);
      await mirror.setTags(new Map(Object.entries(tags).map(([tag, locator]) => [tag, () => locator])));
    });
  } catch (error) {
    await mirror.stop();
    throw error;
  }

  return {
    async save(file, ...args) {
      aFile(file, 'The file to save to');
      const timeoutMs = timeoutIn(args, 'save', SAVE_TIMEOUT_MS);
      const feeds = (): Feed[] => mirror.exposedStreams.map(({ feed }) => feed);
      const isStopped = (): boolean => mirror.source!.isGone;
      await streamsEnded({ feeds, changed: mirror.changed, isStopped }, timeoutMs);
      const tape = tapeOfStreams(mirror.exposedStreams);
      warnOfOpen(feeds());
      await hide(() => learnStoredSecrets(source.context()));
      if (tape.streams.length > 0) return writeTape(file, tape, { redact });
      const wanted = listed(endpoints.map(({ from }) => String(from)));
      throw new SetupError(`Nothing was recorded: the source got no answer from ${wanted}.`);
    },
    timeline: withNoArguments('timeline', () =>
      hide(async () => {
        await mirror.source?.forwarded();
        await Promise.all([mirror.source, mirror.renderer].map(async (side) => side?.watch?.look()));
        return mirror.timeline.rows.map(({ id: _id, revision: _revision, ...state }) => state);
      }),
    ),
    stop: withNoArguments('stop', () => mirror.stop()),
  };
}
