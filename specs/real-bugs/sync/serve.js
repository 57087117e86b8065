// The process of one app's server. It serves the bundle, and leaves sockets and /api/ to the app's own module.
import { readFileSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';

const PAGE = '<!doctype html><meta charset="utf-8"><body><script type="module" src="/page.js"></script>';
const TYPES = { '.js': 'text/javascript', '.wasm': 'application/wasm' };

const options = JSON.parse(process.argv[2]);
const app = await import(`./apps/${options.server}`);
const assets = join(options.folder, 'public');
const files = new Map(readdirSync(assets).map((name) => [`/${name}`, readFileSync(join(assets, name))]));

const server = createServer(async (request, response) => {
  const { url } = request;
  if (files.has(url)) {
    response.writeHead(200, { 'content-type': TYPES[extname(url)], 'cache-control': 'max-age=3600' });
    response.end(files.get(url));
  } else if (url.startsWith('/api/')) {
    try {
      await app.api(request, response);
    } catch (error) {
      response.writeHead(500).end(error.message);
    }
  } else response.writeHead(200, { 'content-type': 'text/html' }).end(PAGE);
});
await app.attach?.(server, options);
server.listen(options.port, '127.0.0.1', () => process.send(server.address().port));
process.on('disconnect', () => process.exit());
