import { parseJson } from '../../format/json.js';
import { validated } from '../../format/schema.js';
import type { TapeEnd, TapeStream } from '../../format/tape.js';
import type { Exchange } from './har-exchange.js';
import type { SocketMessage } from './har-file.js';

const [TEXT, BINARY, CLOSE] = [1, 2, 8];

/** A WebSocket's messages and its end. A HAR seldom says that a socket closed, so without a sign it stays open. */
export function socketResponse(exchange: Exchange): Pick<TapeStream, 'headersMs' | 'chunks' | 'end'> {
  const frames = framesOf(exchange);
  const times = exchange.timesOf(frames, 0);
  const chunks = frames.flatMap(({ type, opcode = TEXT, data }, index) => {
    if (type === 'error' || (opcode !== TEXT && opcode !== BINARY)) return [];
    return {
      ms: times[index]!,
      data: Buffer.from(data, opcode === BINARY ? 'base64' : 'utf8'),
      ...(type === 'send' && { from: 'client' as const }),
      ...(opcode === BINARY && { binary: true as const }),
    };
  });
  // Chrome's `wait` lasts up to the last message, so it says nothing of the handshake.
  return { headersMs: 0, chunks, end: { ms: times.at(-1) ?? 0, ...endingOf(exchange, frames) } };
}

function endingOf({ entry, failure }: Exchange, frames: SocketMessage[]): Omit<TapeEnd, 'ms'> {
  const close = frames.find(({ opcode }) => opcode === CLOSE);
  if (!close) {
    const isBroken = entry.response.status !== 101 || failure || frames.some(({ type }) => type === 'error');
    return { how: isBroken ? 'reset' : 'open' };
  }
  if (close.type === 'send') return { how: 'closed', closedBy: 'client' };
  const payload = Buffer.from(close.data, 'base64');
  const code = payload.length >= 2 ? payload.readUInt16BE() : 0;
  const isCode = code >= 1000 && code < 5000;
  return { how: 'complete', ...(isCode && { code, reason: payload.toString('utf8', 2) }) };
}

function framesOf(exchange: Exchange): SocketMessage[] {
  const { har, entry } = exchange;
  const path = entry.response.content?._file;
  if (entry._webSocketMessages) return entry._webSocketMessages;
  if (path) {
    const where = `${path}, in which ${har.name} keeps ${exchange.describe('the messages')},`;
    const lines = exchange.attached('the messages', path).toString().split('\n');
    const frames = lines.flatMap((line) => (line.trim() ? [parseJson(line.trim(), where)] : []));
    validated('har', { log: { entries: [{ ...entry, _webSocketMessages: frames }] } }, where);
    return frames as SocketMessage[];
  }
  if (entry.response.status !== 101 || wasSilent(exchange)) return [];
  throw exchange.lacks('the messages', 'Export it from Chrome or from Playwright with content');
}

/** Playwright writes no list both for a socket that had no message and when it leaves content out. */
function wasSilent({ har, entry, isFromPlaywright }: Exchange): boolean {
  if (!isFromPlaywright) return false;
  const isMinimal = entry.response._transferSize === undefined;
  if (!isMinimal) return entry.time === -1;
  return har.entries.some(
    ({ response: { content }, _webSocketMessages: frames }) =>
      (frames ?? content?.text ?? content?._file) !== undefined,
  );
}
