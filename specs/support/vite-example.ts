import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createServer } from 'vite';
import { ROOT } from './runner.js';

/** Starts Vite's dev server on examples/rich-text, as `vite dev` does, on an ephemeral port. */
export async function startRichText() {
  const vite = await createServer({ root: join(ROOT, 'examples/rich-text'), server: { port: 0 }, logLevel: 'error' });
  await vite.listen();
  const { port } = vite.httpServer!.address() as AddressInfo;
  return { vite, origin: `http://127.0.0.1:${port}`, close: () => vite.close() };
}
