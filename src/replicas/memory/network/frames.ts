// A page's end of RFC 6455. The relay gives it one whole message or control frame at a time.
import { frameHead } from '../../../wire/websocket-frames.js';

export const OPCODE = { text: 1, binary: 2, close: 8, ping: 9, pong: 10 };

const ZERO_MASK = Buffer.alloc(4);
const LONGER = { twoBytes: 126, eightBytes: 127 };

/** Its mask is 0, which changes nothing. */
export function frameOf(opcode: number, payload: Buffer): Buffer {
  return Buffer.concat([frameHead(opcode, payload.length, true), ZERO_MASK, payload]);
}

/** Joins the fragments of a server's message. */
export function payloadOf(frames: Buffer): { opcode: number; payload: Buffer } {
  const fragments: Buffer[] = [];
  for (let at = 0; at < frames.length;) {
    let size = frames[at + 1]!;
    at += 2;
    if (size === LONGER.twoBytes) [size, at] = [frames.readUInt16BE(at), at + 2];
    else if (size === LONGER.eightBytes) [size, at] = [frames.readUInt32BE(at + 4), at + 8];
    fragments.push(frames.subarray(at, (at += size)));
  }
  return { opcode: frames[0]! & 0x0f, payload: fragments.length === 1 ? fragments[0]! : Buffer.concat(fragments) };
}

export function closePayload(code: number | undefined, reason: string): Buffer {
  return code === undefined ? Buffer.alloc(0) : Buffer.concat([Buffer.of(code >> 8, code & 0xff), Buffer.from(reason)]);
}
