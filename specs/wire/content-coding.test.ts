import { Readable } from 'node:stream';
import { gzipSync, brotliCompressSync, deflateSync } from 'node:zlib';
import { expect, test } from '@playwright/test';
import { codingsOf, decoded, pieceReader } from '../../src/wire/content-coding.js';
import { whole } from '../../src/wire/hop.js';

const gunzip = async (pieces: Buffer[]) => String(await whole(decoded(Readable.from(pieces), codingsOf('gzip')![0]!)));

test('gzip is read as Chromium reads it: any head, in any pieces, and only the first member', async () => {
  const plain = gzipSync('first');
  const optional = Buffer.from('\x02\x00\x00\x00name\0comment\0\xff\xff', 'latin1');
  const full = Buffer.concat([plain.subarray(0, 10), optional, plain.subarray(10)]).fill(0b11110, 3, 4);
  for (const member of [plain, full])
    for (const rest of [gzipSync('second'), Buffer.from('\r\njunk')]) {
      const bytes = Buffer.concat([member, rest]);
      expect(await gunzip([bytes])).toBe('first');
      expect(await gunzip([...bytes].map((byte) => Buffer.of(byte)))).toBe('first');
    }
  await expect(gunzip([Buffer.from('data: not compressed\n\n')])).rejects.toThrow('not in gzip');
});

test('a compressed body is read piece by piece, wherever it is split', () => {
  const text = 'one pig001, two pig002';
  const bodies = { gzip: gzipSync(text), deflate: deflateSync(text), br: brotliCompressSync(text) };
  for (const [coding, body] of Object.entries(bodies)) {
    const read = pieceReader(coding);
    expect(Array.from(body, (byte) => read(Buffer.of(byte))).join(''), coding).toBe(text);
  }
  expect(pieceReader('gzip')(Buffer.from(text))).toBeUndefined();
  expect(pieceReader('zstd')(bodies.gzip)).toBeUndefined();
});
