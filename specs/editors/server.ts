import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { WebSocketServer, setupWSConnection } from '../../examples/notes/vendor/server.mjs';
import { listen } from '../support/loopback.js';

const PAGE = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
<link rel="stylesheet" href="/KIND.css">
<style>
  .ProseMirror { white-space: pre-wrap }
  .ProseMirror-yjs-cursor { position: relative; border-left: 1px solid }
  .ProseMirror-yjs-cursor > div { position: absolute; top: -1em; white-space: nowrap }
</style>
<main></main><script type="module" src="/KIND.js"></script>`;

const TYPES = { js: 'text/javascript; charset=utf-8', css: 'text/css' };

function bundleOf(kind: string) {
  const contents = `import { show } from './main.js'; import { ${kind} } from './${kind}.js'; show(${kind});`;
  return build({
    stdin: { contents, resolveDir: fileURLToPath(new URL('app', import.meta.url)) },
    outfile: 'page.js',
    bundle: true,
    minify: true,
    write: false,
    loader: { '.ttf': 'empty' },
    // y-monaco asks for a path that Monaco no longer exports.
    alias: { 'monaco-editor/esm/vs/editor/editor.api.js': 'monaco-editor/editor/editor.api' },
    define: { 'process.env.NODE_ENV': '"production"' },
  });
}

/** Serves the editors in app/ at /<editor>/<room>, on an ephemeral port, with y-websocket's own server. */
export async function serveEditors() {
  const bundles: Record<string, ReturnType<typeof bundleOf>> = {};
  const server = createServer(async ({ url }, response) => {
    const [, kind = '', extension] = /^\/(\w+)(?:\.(js|css))?/.exec(url!) ?? [];
    if (!extension) return response.writeHead(200, { 'content-type': 'text/html' }).end(PAGE.replaceAll('KIND', kind));
    const { outputFiles } = await (bundles[kind] ??= bundleOf(kind));
    const file = outputFiles!.find(({ path }) => path.endsWith(extension));
    return response
      .writeHead(200, { 'content-type': TYPES[extension], 'cache-control': 'max-age=3600' })
      .end(file?.contents);
  });
  new WebSocketServer({ server }).on('connection', setupWSConnection);
  const { port, close } = await listen(server);
  return { origin: `http://127.0.0.1:${port}`, close };
}
