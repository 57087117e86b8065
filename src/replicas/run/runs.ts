import { HarnessError } from '../../base/errors.js';
import type { Learned } from '../history/learned.js';
import type { Spec } from '../options.js';
import { withLastSteps } from './evidence.js';
import { type LiveOptions, LiveRun, ServerGone, Unwanted } from './live-run.js';
import { SideBySide } from './side-by-side.js';
import type { Worlds } from './world.js';

/** Makes the runs of one campaign or scripted test, and sees that each is closed. */
export class Runs {
  private readonly running = new Set<LiveRun>();
  private isClosed = false;
  private readonly sideBySide: SideBySide;

  constructor(
    private readonly worlds: Worlds,
    private readonly spec: Spec,
  ) {
    this.sideBySide = new SideBySide(spec);
  }

  get width(): number {
    return this.sideBySide.width;
  }

  /** Closes the run after `body`, and blames the browser or a server for an error if one of them is gone. */
  async with<T>(learned: Learned, options: LiveOptions, body: (run: LiveRun) => Promise<T>): Promise<T> {
    const onIdle = await this.sideBySide.turn();
    return this.withRun(learned, { ...options, onIdle }, body).finally(onIdle);
  }

  private async withRun<T>(learned: Learned, options: LiveOptions, body: (run: LiveRun) => Promise<T>): Promise<T> {
    if (options.signal?.aborted) throw new Unwanted();
    if (this.isClosed) throw new HarnessError('The test ended while its campaign was running.');
    const { seed = 0, stage } = options;
    const world = this.worlds.make({ seed, stage });
    const onOpened = (address: string): void => this.sideBySide.noteAddress(address, world.run);
    const fires = this.spec.isSimulated ? 'none' : options.fires;
    const run = new LiveRun(world, this.spec, learned, { ...options, fires, onOpened });
    this.running.add(run);
    let result: T;
    try {
      result = await body(run);
    } catch (error) {
      const cause = await run.closeAfter(error);
      throw cause instanceof ServerGone ? await withLastSteps(cause, run) : cause;
    } finally {
      this.running.delete(run);
    }
    // A failing `teardown` must not hide what the run found.
    const hasFound = run.history.events.some(({ type }) => type === 'violation');
    await run.close().catch((error: unknown) => (hasFound ? undefined : Promise.reject(error)));
    return result;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.allSettled([...this.running].map((run) => run.close()));
    await this.worlds.close();
  }
}
