// Frames (RFC 6455) pass as they came, so the page and the server deal with each other: over pings, closes, extensions
// and errors. They are read only to know where a message ends, and what it says.
import { randomBytes } from 'node:crypto';
import { constants, inflateRawSync } from 'node:zlib';
import type { ByteReader } from './byte-reader.js';

const BIT = { final: 0x80, compressed: 0x40, control: 0x08, masked: 0x80 };
const OPCODE_BITS = 0x0f;
const CLOSE = 0x08;
const LENGTH = { bits: 0x7f, short: 126, long: 127 };
// Of permessage-deflate (RFC 7692).
const DEFLATE_TAIL = Buffer.of(0, 0, 0xff, 0xff);
const WINDOW_BYTES = 32 * 1024;

/** A whole message, or one control frame. */
export interface Unit {
  kind: 'message' | 'close' | 'other';
  body: Buffer;
  /** What to send. For a message, this depends on which were sent before it. */
  bytes(): Buffer;
}

interface Frame {
  flags: number;
  isMasked: boolean;
  payload: Buffer;
  bytes: Buffer;
}

/** Reads one direction of a WebSocket to its end. */
export async function* readUnits(reader: ByteReader): AsyncGenerator<Unit> {
  const messages = new Messages();
  const fragments: Frame[] = [];
  while ((await reader.peek(1)).length > 0) {
    const frame = await readFrame(reader);
    if (frame.flags & BIT.control) {
      const kind = (frame.flags & OPCODE_BITS) === CLOSE ? 'close' : 'other';
      yield { kind, body: frame.payload, bytes: () => frame.bytes };
    } else {
      fragments.push(frame);
      if (frame.flags & BIT.final) yield messages.unitOf(fragments.splice(0));
    }
  }
}

/** A compressed message may refer back to those before it. Once a fault has changed their order, all go uncompressed. */
class Messages {
  private window: Buffer = Buffer.alloc(0);
  private readCount = 0;
  private sentCount = 0;
  private isInOrder = true;

  unitOf(frames: readonly Frame[]): Unit {
    const { flags, isMasked } = frames[0]!;
    const bytes = Buffer.concat(frames.map((frame) => frame.bytes));
    const payload = Buffer.concat(frames.map((frame) => frame.payload));
    if (!(flags & BIT.compressed)) return { kind: 'message', body: payload, bytes: () => bytes };
    const body = this.inflated(payload);
    // Its receiver will object to it.
    if (!body) return { kind: 'other', body: payload, bytes: () => bytes };
    const position = this.readCount++;
    return {
      kind: 'message',
      body,
      bytes: () => {
        this.isInOrder &&= position === this.sentCount++;
        return this.isInOrder ? bytes : plainFrame(flags & OPCODE_BITS, body, isMasked);
      },
    };
  }

  private inflated(payload: Buffer): Buffer | undefined {
    const dictionary = this.window.length > 0 ? this.window : undefined;
    try {
      const options = { dictionary, finishFlush: constants.Z_SYNC_FLUSH };
      const body = inflateRawSync(Buffer.concat([payload, DEFLATE_TAIL]), options);
      this.window = Buffer.concat([this.window, body]).subarray(-WINDOW_BYTES);
      // Else a short body would keep all of zlib's output buffer alive.
      return Buffer.from(body);
    } catch {
      return undefined;
    }
  }
}

async function readFrame(reader: ByteReader): Promise<Frame> {
  const start = await reader.peek(2);
  const [flags, second] = [start.readUInt8(0), start.readUInt8(1)];
  const isMasked = !!(second & BIT.masked);
  const shortLength = second & LENGTH.bits;
  const maskAt = 2 + (shortLength === LENGTH.long ? 8 : shortLength === LENGTH.short ? 2 : 0);
  const head = await reader.peek(maskAt);
  const length = maskAt === 2 ? shortLength : maskAt === 4 ? head.readUInt16BE(2) : Number(head.readBigUInt64BE(2));
  const payloadAt = maskAt + (isMasked ? 4 : 0);
  const bytes = await reader.take(payloadAt + length);
  const payload = bytes.subarray(payloadAt);
  return { flags, isMasked, bytes, payload: isMasked ? masked(payload, bytes.subarray(maskAt, payloadAt)) : payload };
}

/** Of a final frame, up to its mask. */
export function frameHead(opcode: number, length: number, isMasked: boolean): Buffer {
  const lengthBytes = length < LENGTH.short ? 0 : length <= 0xffff ? 2 : 8;
  const head = Buffer.alloc(2 + lengthBytes);
  head[0] = BIT.final | opcode;
  head[1] = (isMasked ? BIT.masked : 0) | (lengthBytes === 0 ? length : lengthBytes === 2 ? LENGTH.short : LENGTH.long);
  if (lengthBytes === 2) head.writeUInt16BE(length, 2);
  if (lengthBytes === 8) head.writeBigUInt64BE(BigInt(length), 2);
  return head;
}

function plainFrame(opcode: number, body: Buffer, isMasked: boolean): Buffer {
  const head = frameHead(opcode, body.length, isMasked);
  const mask = randomBytes(4);
  return Buffer.concat(isMasked ? [head, mask, masked(body, mask)] : [head, body]);
}

/** Masking twice gives the same bytes back. */
function masked(bytes: Buffer, mask: Buffer): Buffer {
  const result = Buffer.allocUnsafe(bytes.length);
  for (let at = 0; at < bytes.length; at++) result[at] = bytes[at]! ^ mask[at & 3]!;
  return result;
}
