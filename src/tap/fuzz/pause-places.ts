// Where in a stream a user's action, or a hidden tab, is most likely to break a page.
import type { Pause, Position } from '../replay/faults.js';
import type { Layout } from '../replay/layout.js';

export type PausePlace = Pick<Pause, 'at' | 'afterEnd'>;

const TOOL_CALL = /tool[-_]?(call|use|input)|function_call|input_json_delta|^[9bc]:\{/i;
const EVENT_KIND = /^event: ?(.*)|"(?:type|event)": ?"([^"]*)"|^(\w):/m;
const STRUCTURED = /^\s*(\w+:)?["[{]/;
const WORD = /\s*\S{1,12}/gu;
const MAX_KINDS = 24;

export class PausePlaces {
  /** Every place between two events, and between two words of plain text, from the first byte to the last. */
  readonly all: Position[];
  /** Plain text has few line ends, and so few events. It comes in words. */
  readonly isPlainText: boolean;
  /** After the first event of each kind, where a page changes what it is doing. */
  readonly turns: Position[];
  private readonly texts: string[];

  constructor(private readonly layout: Layout) {
    const { body, eventEnds, framing, stream } = layout;
    this.texts = eventEnds.map((_, event) => body.toString('utf8', ...layout.spanOf(event)));
    this.isPlainText =
      framing === 'lines' &&
      !/json/i.test(stream.headers['content-type'] ?? '') &&
      !STRUCTURED.test(this.texts[0] ?? '');
    const inside = (event: number): Position[] => {
      let [byte] = layout.spanOf(event);
      const words = this.isPlainText ? (this.texts[event]!.match(WORD) ?? []) : [];
      return words.slice(0, -1).map((word) => ({ byte: (byte += Buffer.byteLength(word)) }));
    };
    this.all = [...eventEnds.flatMap((_, event) => [{ event }, ...inside(event)]), { event: eventEnds.length }];
    this.turns = turnsIn(this.texts);
  }

  get middle(): Position {
    return this.all[(this.all.length - 1) >> 1]!;
  }

  /** The places that matter most, by their names, in the order in which they are tried. */
  key({ isFirst, isLast }: { isFirst: boolean; isLast: boolean }): [words: string, place: PausePlace][] {
    const { all } = this;
    const calls = this.texts.flatMap((text, event) => (TOOL_CALL.test(text) ? event : []));
    const places: [string, PausePlace | false][] = [
      ['in the middle', { at: this.middle }],
      [isFirst ? 'before the first byte' : 'between two responses', {}],
      ['after the first event', all.length > 1 && { at: all[1] }],
      ['inside a tool call', calls.length > 0 && { at: { event: calls[0]! + 1 } }],
      ['inside a tool call', calls.length > 1 && { at: { event: calls.at(-1)! } }],
      ['just before the end', all.length > 1 && { at: all.at(-2) }],
      ['after the last event', { at: all.at(-1) }],
      ['between two responses', !isLast && { afterEnd: true }],
    ];
    const seen = new Set<string>();
    return places.flatMap(([words, place]) =>
      place && seen.size < seen.add(JSON.stringify(place)).size ? [[words, place] as [string, PausePlace]] : [],
    );
  }

  /** Greater for a later place. */
  orderOf({ at, afterEnd }: PausePlace): number {
    return afterEnd ? Number.MAX_VALUE : at ? this.layout.offsetOf(at) : -1;
  }
}

function turnsIn(texts: readonly string[]): Position[] {
  const firsts = new Map<string | undefined, number>();
  for (const [event, text] of texts.entries()) {
    const kind = EVENT_KIND.exec(text)?.slice(1).join();
    if (!firsts.has(kind) && firsts.size < MAX_KINDS) firsts.set(kind, event);
  }
  return Array.from(firsts.values(), (event) => ({ event: event + 1 }));
}
