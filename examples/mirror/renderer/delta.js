/** Builds a document from ChatGPT's delta encoding v1: `{ p, o, v }` is a JSON pointer, an operation and a value. */
export class DeltaDecoder {
  document = undefined;
  #last = { p: '', o: 'add' };

  /** A delta that leaves out its path or its operation repeats that of the one before. */
  apply({ p = this.#last.p, o = this.#last.o, v }) {
    this.#last = { p, o };
    this.document = patched(this.document, keysOf(p), o, v);
  }

  get text() {
    return this.document?.message?.content?.parts?.[0] ?? '';
  }
}

function keysOf(pointer) {
  return pointer
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
}

function patched(target, [key, ...rest], operation, value) {
  if (key === undefined) return operated(target, operation, value);
  if (!Array.isArray(target)) return { ...target, [key]: patched(target?.[key], rest, operation, value) };
  const index = key === '-' ? target.length : Number(key);
  const isInserted = operation === 'add' && rest.length === 0;
  return target.toSpliced(index, isInserted ? 0 : 1, patched(target[index], rest, operation, value));
}

function operated(target, operation, value) {
  if (operation === 'add' || operation === 'replace') return value;
  if (operation === 'patch') return value.reduce((result, { p, o, v }) => patched(result, keysOf(p), o, v), target);
  if (operation !== 'append') throw new Error(`Unknown operation "${operation}"`);
  if (Array.isArray(target)) return target.concat(value);
  return typeof value === 'string' ? (target ?? '') + value : { ...target, ...value };
}
