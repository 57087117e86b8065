import type { Page } from '@playwright/test';
import { within } from '../../browser/callback.js';
import { noop } from '../noop.js';
import type { Cue } from './cues.js';
import type { ActionPause } from './faults.js';
import { PageWork } from './page-work.js';
import type { Play } from './play.js';

/** The cues from `first` to `last` of a response, which go out as one chunk. */
export interface Sending {
  cues: readonly Cue[];
  first: number;
  last: number;
  data: Uint8Array;
}

/** The page's side of a replay: it carries out pauses, and may have a say in each chunk. */
export interface Pacer {
  /** The last cue that goes out in one chunk with the one at `first`. Default: that one. */
  lastJoined?(play: Play, cues: readonly Cue[], first: number): number;
  /** What goes out in place of a chunk's bytes. Default: those. */
  bytesFor?(play: Play, data: Uint8Array): Uint8Array;
  /** Calls `send` when it likes. The response goes on once it resolves. WebSocket messages arrive in bursts, unless `mustArrive`. */
  around?(play: Play, sending: Sending, send: (mustArrive: boolean) => Promise<void>): Promise<void>;
  /** Calls `work` once the page has taken in what came. */
  pause(work: () => Promise<void>): Promise<void>;
  /** Calls `fire` just before the action, unless it is skipped. */
  act(action: ActionPause, fire: () => void): Promise<void>;
  setHidden(isHidden: boolean): Promise<void>;
}

const DETACH_LIMIT_MS = 1000;

/** For a scripted test, whose actions bring their own `run`. `fail` gets what one throws. */
export async function scriptedPacer(page: Page, fail: (error: unknown) => void): Promise<Pacer & { stop(): unknown }> {
  const [session, work] = [await page.context().newCDPSession(page), new PageWork(page)];
  await work.install(session);
  const idle = (): Promise<unknown> => work.idle();
  return {
    pause: (perform) => idle().then(perform),
    async act({ run }, fire) {
      fire();
      await Promise.resolve(page).then(run).catch(fail);
      await idle();
    },
    setHidden: (isHidden) => work.setHidden(isHidden).then(idle).then(noop),
    stop: () => within(DETACH_LIMIT_MS, session.detach().catch(noop)),
  };
}
