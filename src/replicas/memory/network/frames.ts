// A page's end of RFC 6455. The relay gives it one whole message or control frame at a time.
export const OPCODE = { text: 1, binary: 2, close: 8, ping: 9, pong: 10 };

const FINAL = 0x80;
const MASKED = 0x80;
const MASK_BYTES = 4;
const LONGER = { twoBytes: 126, eightBytes: 127 };

/** Its mask is 0, which changes nothing. */
export function frameOf(opcode: number, payload: Buffer): Buffer {
  const size = payload.length;
  const sizeBytes = size < LONGER.twoBytes ? 0 : size < 2 ** 16 ? 2 : 8;
  const payloadAt = 2 + sizeBytes + MASK_BYTES;
  const frame = Buffer.allocUnsafe(payloadAt + size).fill(0, 0, payloadAt);
  frame[0] = FINAL | opcode;
  frame[1] = MASKED | (sizeBytes === 0 ? size : sizeBytes === 2 ? LONGER.twoBytes : LONGER.eightBytes);
  if (sizeBytes === 2) frame.writeUInt16BE(size, 2);
  if (sizeBytes === 8) frame.writeUInt32BE(size, 6);
  payload.copy(frame, payloadAt);
  return frame;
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
