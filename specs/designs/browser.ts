// Runs a design in real browsers.
import { createServer } from 'node:net';
import { fileURLToPath } from 'node:url';
import type { Page } from '@playwright/test';
import { buildSync } from 'esbuild';
import type { Campaign, Replicas } from 'playwright-faults';
import { listen } from '../support/loopback.js';
import { serve } from './app/server.js';
import type { Design } from './design.js';
import { type Call, optionsOf } from './options.js';

let bundle: string | undefined;

function filesOf(design: Design) {
  const entryPoints = [fileURLToPath(new URL('app/client.js', import.meta.url))];
  bundle ??= buildSync({ entryPoints, bundle: true, format: 'esm', write: false }).outputFiles[0]!.text;
  const page = `<!doctype html><link rel="icon" href="data:,"><script type="module">
    import { start } from '/client.js';
    const query = new URLSearchParams(location.search);
    const where = { origin: location.origin, runId: query.get('run'), client: Number(query.get('client')) };
    start(${JSON.stringify(design)}, where).then((app) => (window.app = app));
  </script>`;
  return { '/': { type: 'text/html', body: page }, '/client.js': { type: 'text/javascript', body: bundle } };
}

const call: Call = (page: Page, method, ...args) =>
  page.evaluate(([name, values]) => (window as any).app[name](...values), [method, args] as const);

/** A campaign on a design, with a server of its own. `more` is laid over the design's options. */
export async function searchInBrowser(replicas: Replicas, design: Design, more: Campaign & Record<string, unknown>) {
  const context = { storage: new Map(), files: filesOf(design) };
  let server = serve(design, context);
  // The port stays taken while the server behind it is replaced.
  const port = await listen(createServer({ noDelay: true }, (socket) => server.emit('connection', socket)));
  try {
    return await replicas.search({
      ...optionsOf(design, call),
      async open(page, { runId, client }) {
        await page.goto(`${port.origin}/?run=${runId}&client=${client}`);
        await page.waitForFunction(() => 'app' in window);
      },
      server: {
        advance() {},
        restart() {
          port.dropConnections();
          server.emit('close');
          server = serve(design, context);
        },
      },
      ...more,
    });
  } finally {
    port.close();
    server.emit('close');
  }
}
