import type { Json } from '../../format/codec.js';

// For the small values of a trace, most of the time of JSON.stringify goes into calling it.

const MAX_WORDS = 4096;
const MAX_WORD_LENGTH = 32;

/** Remembers what `make` gives for short words, which a trace repeats without end. */
export function remembered(make: (word: string) => string): (word: string) => string {
  const made = new Map<string, string>();
  return (word) => {
    if (word.length > MAX_WORD_LENGTH) return make(word);
    let text = made.get(word);
    if (text === undefined) {
      if (made.size >= MAX_WORDS) made.clear();
      made.set(word, (text = make(word)));
    }
    return text;
  };
}

export const quoted = remembered((word) => JSON.stringify(word));
const firstField = remembered((key) => `{${JSON.stringify(key)}:`);
const laterField = remembered((key) => `,${JSON.stringify(key)}:`);

/** As JSON.stringify, but that `convert` gets to replace each field of an object that is more than a JSON atom. */
export function jsonText(value: Json, convert?: (field: unknown) => Json): string {
  if (typeof value === 'string') return quoted(value);
  if (typeof value !== 'object' || value === null) return `${value}`;
  if (Array.isArray(value)) return value.length === 0 ? '[]' : JSON.stringify(value);
  let text = '';
  for (const key in value) {
    const field = value[key]!;
    text += text === '' ? firstField(key) : laterField(key);
    text += jsonText(convert && !isJsonAtom(field) ? convert(field) : field);
  }
  return text === '' ? '{}' : `${text}}`;
}

export function isJsonAtom(value: unknown): value is string | number | boolean | null {
  if (typeof value === 'number') return value === 0 ? 1 / value > 0 : value - value === 0;
  return typeof value === 'string' || typeof value === 'boolean' || value === null;
}
