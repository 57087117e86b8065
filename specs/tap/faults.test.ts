import { createParser } from 'eventsource-parser';
import * as fc from 'fast-check';
import { type PlacedFault, expect, test } from 'playwright-faults';
import type { TapeStream } from 'playwright-faults/tape';
import { Dice } from '../../src/search/dice.js';
import { eventByEvent } from '../../src/tap/fuzz/plan.js';
import { Planner } from '../../src/tap/fuzz/planner.js';
import { storyOf } from '../../src/tap/fuzz/story.js';
import { cuesOf } from '../../src/tap/replay/cues.js';
import { cutAt, latin1, tapeOf } from './support.js';

const [STREAM] = tapeOf(['data: aa\n\nda', 'ta: bbbb\n\n', 'data: cc\n\n'], {}, 10).streams;
const RICH = Buffer.from('event: x\ndata: é😀\ndata: 2\n\n: note\r\n\r\ndata: {"a":"\\n"}\n\nid: 3\ndata: end\n\n');

/** The chunks, with each fault that acts at a moment in angle brackets. */
function played(faults: PlacedFault[], stream: TapeStream = STREAM, isWhole = true) {
  return cuesOf(stream, faults, isWhole).flatMap((cue) => {
    if ('data' in cue) return latin1(cue.data);
    return ['cut', 'stall', 'truncate'].includes(cue.fault.kind) ? `<${cue.fault.kind}>` : [];
  });
}

const CASES: [PlacedFault[], string][] = [
  [[{ kind: 'rechunk', at: { byte: 3 } }], 'dat|a: aa__da|ta: bbbb__|data: cc__'],
  [[{ kind: 'rechunk', at: { event: 1 } }], 'data: aa__|da|ta: bbbb__|data: cc__'],
  [[{ kind: 'rechunk', size: Infinity }], 'data: aa__data: bbbb__data: cc__'],
  [[{ kind: 'rechunk', at: { event: 1 }, size: 8 }], 'data: aa__|data: bb|bb__data|: cc__'],
  [
    [
      { kind: 'rechunk', at: { byte: 3 } },
      { kind: 'rechunk', until: { event: 2 } },
    ],
    'dat|a: aa__data: bbbb__|data: cc__',
  ],
  [
    [
      { kind: 'lineEndings', at: { event: 2 } },
      { kind: 'rechunk', at: { byte: 31 } },
    ],
    'data: aa__da|ta: bbbb__|data: cc\r|_\r_',
  ],
  [[{ kind: 'drop', at: { byte: 15 } }], 'data: aa__|data: cc__'],
  [[{ kind: 'duplicate', at: { event: 0 } }], 'data: aa__|data: aa__|da|ta: bbbb__|data: cc__'],
  [[{ kind: 'malformed', at: { event: 1 } }], 'data: aa__da|ta: bb__|data: cc__'],
  [[{ kind: 'stall', at: { ms: 15 } }], 'data: aa__da|ta: bbbb__|<stall>|data: cc__'],
  [[{ kind: 'cut', at: { event: 3 } }], 'data: aa__da|ta: bbbb__|data: cc__|<cut>'],
  [[{ kind: 'cut', at: { event: 4 } }], 'data: aa__da|ta: bbbb__|data: cc__'],
  [[{ kind: 'drop' }, { kind: 'truncate', at: { byte: 14 } }], 'da|ta|<truncate>|: bbbb__|data: cc__'],
];

test('each fault acts at its place on the tape, alone and with others', () => {
  for (const [faults, expected] of CASES)
    expect.soft(played(faults).join('|').replaceAll('\n', '_'), JSON.stringify(faults)).toBe(expected);
});

test('a WebSocket message is dropped, doubled or damaged whole, and never split', () => {
  const socket: TapeStream = { ...tapeOf(['one', '', 'three!', 'four']).streams[0], kind: 'websocket' };
  const faults: PlacedFault[] = [
    { kind: 'rechunk', size: 1 },
    { kind: 'duplicate' },
    { kind: 'drop', at: { event: 1 } },
    { kind: 'malformed', at: { event: 2 } },
    { kind: 'cut', at: { byte: 10 } },
  ];
  expect(played(faults, socket)).toEqual(['one', 'one', 'thr', '<cut>', 'four']);
});

test('what was played of a growing stream is the start of what the whole stream gives', () => {
  const at = fc.oneof(
    fc.record({ byte: fc.nat(RICH.length) }),
    fc.record({ event: fc.nat(4) }),
    fc.record({ ms: fc.nat(6) }),
  );
  const fault = fc.oneof(
    fc.record({ kind: fc.constantFrom('rechunk', 'drop', 'duplicate', 'malformed', 'stall', 'lineEndings'), at }),
    fc.record({ kind: fc.constant('rechunk'), at, size: fc.integer({ min: 1, max: 30 }) }),
    fc.record({ kind: fc.constant('rechunk'), at, until: at }),
  );
  const body = Buffer.from(RICH.toString().replaceAll('\r', ''));
  fc.assert(
    fc.property(fc.array(fc.nat(body.length)), fc.array(fault, { maxLength: 3 }), (cuts, faults) => {
      const [stream] = tapeOf(cutAt(body, cuts), {}, 1).streams;
      const whole = played(faults, stream);
      for (let known = 0; known <= stream.chunks.length; known++) {
        const start = played(
          faults,
          { ...stream, chunks: stream.chunks.slice(0, known), end: { ms: 0, how: 'open' } },
          false,
        );
        expect(start).toEqual(whole.slice(0, start.length));
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.describe('the plans of a campaign', () => {
  const tape = eventByEvent(tapeOf([RICH]));
  const planner = new Planner(new Map([[0, tape.streams[0]]]), { rechunk: {}, lineEndings: { to: ['crlf', 'lf'] } });
  const planAt = async (index: number) => planner.plan(await Dice.from(index), index).steps;

  test('keep the meaning of the stream, and follow from the seed', async () => {
    function parsed(chunks: string[]) {
      const events: object[] = [];
      createParser({ onEvent: (event) => events.push(event) }).feed(chunks.join(''));
      return events;
    }
    for (let index = 0; index < 200; index++) {
      const steps = await planAt(index);
      expect(steps.length).toBeGreaterThan(0);
      expect(parsed(played(steps, tape.streams[0]))).toEqual(parsed([latin1(RICH)]));
      expect(await planAt(index)).toEqual(steps);
    }
  });

  test('try the likely cuts first, and tell the bytes on both sides', async () => {
    const stories = await Promise.all(
      [0, 1, 2, 7].map(async (index) => storyOf({ steps: await planAt(index) }, tape)[0]),
    );
    expect(stories).toEqual([
      'A chunk ends at byte 16 (event 0), inside "é": «event: x\\ndata: \\xc3» | «\\xa9😀\\ndata: 2\\n\\n: note\\r\\n\\r…»',
      expect.stringMatching(/between CR and LF: «.*: note\\r» \| «\\n/),
      expect.stringMatching(/between two lines of an event: «event: x\\n» \| «data/),
      expect.stringContaining('Events 0 to 3 come in one chunk'),
    ]);
  });
});
