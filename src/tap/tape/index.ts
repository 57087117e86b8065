export type { Tape, TapeChunk, TapeEnding, TapeStream } from '../../format/tape.js';
export { type StreamOptions, type TimedChunk, chunksOf, tapeFromBody, tapeFromChunks } from './convert.js';
export { tapeFromHar } from './har.js';
export type { Redact } from './redact.js';
export { readTape, writeTape } from './store.js';
