import { clipped, commonLength } from '../../base/words.js';
import { brokenInvariant } from '../../search/invariants.js';
import { redactText } from '../../secrets/redact.js';
import { briefly } from '../../viewer/state-diff.js';
import type { Complaint } from './complaint.js';
import type { TapOptions } from './options.js';
import type { Reading } from './reading.js';

const MAX_SHOWN = 600;
const SHOWN_BEFORE_CHANGE = 200;

/** The checks of what a page does while its stream is coming: `always` and `responsive`. */
export class OnTheWay {
  /** The first for each check. */
  readonly complaints = new Map<string, Complaint>();
  /** How many states it has been shown before the stream's end. */
  statesSeen = 0;
  private previous: (Reading & { error?: undefined }) | undefined;

  constructor(private readonly options: Pick<TapOptions<unknown>, 'always' | 'maxTaskMs'>) {}

  static isWanted({ always, maxTaskMs }: Pick<TapOptions<unknown>, 'always' | 'maxTaskMs'>): boolean {
    return Object.keys(always ?? {}).length > 0 || maxTaskMs !== undefined;
  }

  /** The next state does not follow from the last: the page has loaded anew, or many events came at once. */
  forgetState(): void {
    this.previous = undefined;
  }

  /** `when` is such as 'After the action "stop"'. */
  async noteState(reading: Reading, when: () => string): Promise<void> {
    const { previous } = this;
    if (reading.error || reading.key === previous?.key) return;
    this.previous = reading;
    for (const [name, rule] of Object.entries(this.options.always ?? {})) {
      const check = `always:${name}`;
      if (this.complaints.has(check)) continue;
      const broken = await brokenInvariant({ [name]: rule }, reading.state, previous?.state);
      if (!broken) continue;
      const [now, before] = nearChange(textOf(reading.state), previous && textOf(previous.state));
      const detail = `${when()}, the page showed: ${now}${before ? `\nand before that: ${before}` : ''}`;
      this.complaints.set(check, { failure: { check, message: broken.message }, detail, seenAt: performance.now() });
    }
  }

  noteTask(lengthMs: number, when: () => string): void {
    const { maxTaskMs = Infinity } = this.options;
    if (lengthMs <= maxTaskMs || this.complaints.has('responsive')) return;
    const failure = { check: 'responsive', message: `A task blocks the page for more than ${maxTaskMs} ms.` };
    const detail = `${when()}, one task took ${Math.round(lengthMs)} ms.`;
    this.complaints.set('responsive', { failure, detail, seenAt: performance.now() });
  }
}

/** Masked while it is whole, since half a secret is not recognised. */
function textOf(state: unknown): string {
  return redactText(briefly(state, Infinity));
}

/** Of a long answer, what has just changed is the part to show. */
function nearChange(now: string, before: string | undefined): [string, string | undefined] {
  const change = before === undefined ? now.length : commonLength(now, before);
  const from = now.length > MAX_SHOWN ? Math.max(0, change - SHOWN_BEFORE_CHANGE) : 0;
  const part = (text: string): string => (from > 0 ? '…' : '') + clipped(text.slice(from), MAX_SHOWN);
  return [part(now), before && part(before)];
}
