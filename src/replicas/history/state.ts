import { isOwnToken, tokenCounter, tokensIn } from '../../base/tokens.js';
import { sortedJson } from '../../format/canonical.js';
import { type Json, decode } from '../../format/codec.js';
import { type Place, textsIn } from './places.js';

/** One state that some client, or the server, has shown. */
export class State {
  readonly json: Json;
  /** Equal for equal states. */
  readonly text: string;
  private counter?: (token: string) => number;
  private placesOfOwn?: Map<string, Place[]>;
  private readonly placesOfChosen = new Map<string, Place[]>();

  constructor(private readonly encoded: Json) {
    this.json = sortedJson(encoded);
    this.text = JSON.stringify(this.json);
  }

  /** A copy of what `read` gave. */
  get value(): unknown {
    return decode(this.encoded);
  }

  countOf(token: string): number {
    return (this.counter ??= tokenCounter(this.text))(token);
  }

  /** A place for each time that the token is there. */
  placesOf(token: string): readonly Place[] {
    if (this.countOf(token) === 0) return [];
    if (isOwnToken(token)) return (this.placesOfOwn ??= this.findOwnTokens()).get(token) ?? [];
    if (!this.placesOfChosen.has(token)) this.placesOfChosen.set(token, this.findChosen(token));
    return this.placesOfChosen.get(token)!;
  }

  private findChosen(token: string): Place[] {
    return textsIn(this.json)
      .filter(([text]) => text.includes(token))
      .flatMap(([text, place]) => Array.from({ length: tokenCounter(JSON.stringify(text))(token) }, () => place));
  }

  private findOwnTokens(): Map<string, Place[]> {
    const places = new Map<string, Place[]>();
    for (const [text, place] of textsIn(this.json))
      for (const token of tokensIn(text)) places.set(token, [...(places.get(token) ?? []), place]);
    return places;
  }
}
