import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { WebSocketServer, setupWSConnection } from '../../examples/notes/vendor/server.mjs';
import { listen } from '../support/loopback.js';

export const RICH_EDITORS = ['prosemirror', 'lexical', 'codemirror'];

const PAGE = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
<style>
  .ProseMirror { white-space: pre-wrap }
  .ProseMirror-yjs-cursor { position: relative; border-left: 1px solid }
  .ProseMirror-yjs-cursor > div { position: absolute; top: -1em; white-space: nowrap }
</style>
<main></main><script src="/main.js"></script>`;

/** Serves app/ on an ephemeral port, with y-websocket's own server. */
export async function serveEditors() {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL('app/main.js', import.meta.url))],
    bundle: true,
    minify: true,
    write: false,
    define: { 'process.env.NODE_ENV': '"production"' },
  });
  const server = createServer(({ url }, response) => {
    if (url !== '/main.js') return response.writeHead(200, { 'content-type': 'text/html' }).end(PAGE);
    const headers = { 'content-type': 'text/javascript; charset=utf-8', 'cache-control': 'max-age=3600' };
    return response.writeHead(200, headers).end(outputFiles[0].contents);
  });
  new WebSocketServer({ server }).on('connection', setupWSConnection);
  const { port, close } = await listen(server);
  return { origin: `http://127.0.0.1:${port}`, close };
}
