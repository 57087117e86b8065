import type { Tape } from '../../format/tape.js';
import { redactUrl } from '../../secrets/redact.js';
import type { ReplayOptions } from '../replay/replay.js';
import type { Redact } from '../tape/redact.js';
import type { Agent, Step } from './protocol.js';
import type { Script } from './script.js';
import { AT_ONCE_MS, type Played, playedIn, replayGlob } from './spec-tape.js';

/** One statement of a spec. spec-writer.ts writes it, and spec-trial.ts carries it out. */
export type Line =
  | { verb: 'replay'; name: string; options: ReplayOptions }
  | { verb: 'goto'; url: string }
  | Step
  | { verb: 'next'; name: string; chunks: number }
  | { verb: 'done'; name: string }
  | { verb: 'wait'; ms: number; until: 'asks again' | 'gives up' }
  | { verb: 'expect'; selector: string; text: string | string[]; timeout?: number };

export interface SpecInput {
  script: Script;
  /** What the renderer shows now. */
  shown: ReturnType<Agent['texts']>;
  redact: Redact;
}

interface Moment {
  at: number;
  line: Line;
}

const EXPECT_TIMEOUT_MS = 5000;
const MAX_EXPECT_TIMEOUT_MS = 30_000;

/** What a test must do to repeat what happened in the renderer and expect what it shows now; and the tape for that. */
export function linesOf({ script, shown, redact }: SpecInput): { lines: Line[]; tape: Tape } {
  // The spec holds no secret, and expects what the tape gives.
  const { played, masked } = playedIn(script, redact);
  const patterns = [...new Set(script.showings.map(({ exposedAs }) => exposedAs))];
  const groups = patterns
    .map((each) => played.filter(({ pattern }) => pattern === each))
    .filter((own) => own.length > 0);
  const activity = [
    ...script.steps.map(({ at }) => at),
    ...played.flatMap(({ askedAt, chunkTimes, endedAt }) => [askedAt, ...chunkTimes, endedAt ?? askedAt]),
  ];
  const quietBefore = (time: number): number =>
    time - activity.reduce((latest, at) => (at < time ? Math.max(latest, at) : latest), -Infinity);

  const replays: Line[] = [];
  const moments = script.steps.map(({ step, at }): Moment => {
    const line = { ...step, selector: masked(step.selector), ...('value' in step && { value: masked(step.value) }) };
    return { at, line };
  });
  for (const [index, own] of groups.entries()) {
    const name = groups.length > 1 ? `replay${index + 1}` : 'replay';
    const isStepped = own.some((each) => needsSteps(each, script));
    // Where two patterns match a URL, the first has its streams, and the replay that starts last is asked.
    replays.unshift({ verb: 'replay', name, options: optionsOf(own, played, isStepped) });
    for (const each of own) {
      const { askedAt, chunkTimes, endedAt = 0 } = each;
      if (each !== own[0]) moments.push(...waitUntil(askedAt, quietBefore(askedAt), 'asks again'));
      if (isStepped) for (const at of chunkTimes) moments.push({ at, line: { verb: 'next', name, chunks: 1 } });
      const doneAt = chunkTimes.at(-1) ?? askedAt;
      if (!isStepped || !isOtherHeld(doneAt, own, script)) moments.push({ at: doneAt, line: { verb: 'done', name } });
      if (each.isGivenUp) moments.push(...waitUntil(endedAt, quietBefore(endedAt), 'gives up'));
    }
  }

  // What the renderer says of a stall may take as long to appear as it did here.
  const isStalled = played.some(
    ({ stream, faults }) =>
      stream.kind === 'http' && (stream.end.how === 'open' || faults.some(({ kind }) => kind === 'stall')),
  );
  const stalledMs = isStalled ? Math.ceil(quietBefore(performance.now()) / 1000) * 1000 : 0;
  const timeout =
    stalledMs < EXPECT_TIMEOUT_MS ? undefined : Math.min(stalledMs + EXPECT_TIMEOUT_MS, MAX_EXPECT_TIMEOUT_MS);
  const checks = shown.map(({ selector, texts }): Line => {
    const lines = texts.map((each) => masked(each.replace(/\s+/g, ' ')));
    return { verb: 'expect', selector: masked(selector), text: lines.length === 1 ? lines[0]! : lines, timeout };
  });
  const address = Object.assign(redactUrl(script.url), { hash: new URL(script.url).hash.replace(/^.*=.*$/, '') });
  return {
    lines: [...replays, { verb: 'goto', url: masked(address.href) }, ...joined(moments, played), ...checks],
    tape: { streams: played.map(({ stream }) => stream) },
  };
}

/** A socket's messages follow no request, and a click may fall between two chunks. The spec then sends each itself. */
function needsSteps({ stream, askedAt, chunkTimes }: Played, { steps }: Script): boolean {
  const isAmidChunks = (at: number): boolean => at > askedAt && at < (chunkTimes.at(-1) ?? 0);
  return stream.kind === 'websocket' || steps.some(({ step, at }) => step.verb !== 'fill' && isAmidChunks(at));
}

/** `done()` would never return if a response of this replay is waiting for `next()`, or will be before the next step. */
function isOtherHeld(doneAt: number, own: Played[], { steps }: Script): boolean {
  const nextStepAt = steps.find(({ at }) => at > doneAt)?.at ?? Infinity;
  return own.some(({ askedAt, chunkTimes }) => askedAt < nextStepAt && (chunkTimes.at(-1) ?? 0) > doneAt);
}

function optionsOf(own: Played[], all: Played[], isStepped: boolean): ReplayOptions {
  const last = own.at(-1)!;
  const faults = last.faults.map((fault) => (own.length > 1 ? { ...fault, stream: all.indexOf(last) } : fault));
  const hasQuery = own.some(({ url }) => url.search);
  return {
    from: replayGlob(last.pattern, false),
    url: replayGlob(last.pattern, hasQuery),
    speed: isStepped ? 'manual' : Infinity,
    ...(faults.length > 0 && { faults }),
  };
}

/** A replay does not wait for what the renderer does on a timer of its own. */
function waitUntil(at: number, quietMs: number, until: 'asks again' | 'gives up'): Moment[] {
  return quietMs > AT_ONCE_MS ? [{ at, line: { verb: 'wait', ms: Math.ceil(quietMs / 100) * 100, until } }] : [];
}

/** In order, and with repeats as one line. One `next()` never spans two requests, as it stops at the end of the first. */
function joined(moments: Moment[], played: Played[]): Line[] {
  const kept: Moment[] = [];
  for (const moment of moments.sort((one, other) => one.at - other.at)) {
    const { line, at } = moment;
    const before = kept.at(-1);
    const last = before?.line;
    if (line.verb === 'done' && last?.verb === 'done' && last.name === line.name) continue;
    const isSameRun = (): boolean => !played.some(({ askedAt }) => askedAt > before!.at && askedAt <= at);
    if (line.verb === 'next' && last?.verb === 'next' && last.name === line.name && isSameRun()) last.chunks++;
    else kept.push(moment);
  }
  return kept.map(({ line }) => line);
}
