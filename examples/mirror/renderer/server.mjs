// Serves the renderer's files, and nothing else: it has no back end.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';

const FILES = {
  '/': 'index.html',
  '/app.js': 'app.js',
  '/delta.js': 'delta.js',
  '/libraries.js': '../vendor/browser.mjs',
};

export function rendererApp() {
  return createServer(({ url }, response) => {
    const file = FILES[url.split('?')[0]];
    if (!file) return response.writeHead(404).end();
    response.writeHead(200, { 'content-type': file.endsWith('.html') ? 'text/html' : 'text/javascript' });
    response.end(readFileSync(new URL(file, import.meta.url)));
  });
}
