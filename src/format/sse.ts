export const LF = 0x0a;
export const CR = 0x0d;

/** The offset after each server-sent event in `bytes`, which is after each blank line. Lines end in LF, CR or CRLF. */
export function eventEnds(bytes: Uint8Array): number[] {
  const ends: number[] = [];
  let lineStart = 0;
  for (let offset = 0; offset < bytes.length; offset++) {
    if (bytes[offset] !== LF && bytes[offset] !== CR) continue;
    const isBlank = offset === lineStart;
    if (bytes[offset] === CR && bytes[offset + 1] === LF) offset++;
    lineStart = offset + 1;
    if (isBlank) ends.push(lineStart);
  }
  return ends;
}
