import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { type IncomingMessage, createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type WebSocket, WebSocketServer } from 'ws';
import { readBundle } from '../../base/bundles.js';
import { SetupError, messageOf } from '../../base/errors.js';
import { PICTURE_STYLES } from '../../viewer/picture/styles.js';
import { commandsOf } from './commands.js';
import type { Controller } from './controller.js';
import type { Commands, Message, Request } from './model.js';
import { viewOf } from './view.js';

const VIEW_INTERVAL_MS = 80;
const MAX_REQUEST_BYTES = 1024 * 1024;

/** Serves the control page and its socket on loopback, at a path that cannot be guessed. */
export async function serveControlPage(
  controller: Controller,
  port: number,
): Promise<{ url: string; close(): Promise<void> }> {
  const path = Buffer.from(`/${randomBytes(24).toString('base64url')}/`);
  const { html, headers } = controlPage();
  const commands = commandsOf(controller);
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_REQUEST_BYTES });
  let [host, lastView, isClosed] = ['', '', false];
  let timer: NodeJS.Timeout | undefined;

  // The host keeps out a site that has pointed its own name at loopback; the origin, any page but ours.
  function isOurs({ url = '', headers: sent }: IncomingMessage): boolean {
    const given = Buffer.from(url);
    const hasToken = given.length === path.length && timingSafeEqual(given, path);
    return hasToken && sent.host === host && (sent.origin ?? `http://${host}`) === `http://${host}`;
  }

  function show(): void {
    clearTimeout(timer);
    timer = undefined;
    const text = sockets.clients.size > 0 ? JSON.stringify({ view: viewOf(controller) } satisfies Message) : '';
    if (text !== lastView) for (const socket of sockets.clients) socket.send(text);
    lastView = text;
  }

  function welcome(socket: WebSocket): void {
    socket.on('error', () => socket.terminate());
    socket.on('message', async (data: Buffer) => {
      const answer = await carryOut(commands, data.toString());
      // The page should see the effect no later than the answer.
      if (answer.result === undefined) show();
      socket.send(JSON.stringify(answer));
    });
    lastView = '';
    show();
  }

  const server = createServer((request, response) => {
    if (isOurs(request)) response.writeHead(200, headers).end(html);
    else response.writeHead(403, { 'content-type': 'text/plain' }).end('Use the address that the command printed.\n');
  }).on('upgrade', (request, socket, head) => {
    if (isOurs(request)) sockets.handleUpgrade(request, socket, head, welcome);
    else socket.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n');
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === 'EADDRINUSE' ? 'it is in use' : messageOf(error);
    throw new SetupError(`Cannot serve the control page on port ${port}: ${cause}.`);
  });
  host = new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}`).host;
  void controller.mirror.changed.until(() => ((timer ??= setTimeout(show, VIEW_INTERVAL_MS).unref()), isClosed));

  return {
    url: `http://${host}${path.toString()}`,
    async close() {
      isClosed = true;
      for (const socket of sockets.clients) socket.terminate();
      server.close().closeAllConnections();
    },
  };
}

async function carryOut(commands: Commands, text: string): Promise<Exclude<Message, { view: unknown }>> {
  let id = 0;
  try {
    const request = JSON.parse(text) as Request;
    id = request.id;
    if (!Object.hasOwn(commands, request.command)) throw new SetupError(`There is no command "${request.command}".`);
    return { id, result: await (commands[request.command] as (...args: unknown[]) => unknown)(...request.args) };
  } catch (error) {
    return { id, error: messageOf(error) };
  }
}

function controlPage(): { html: string; headers: Record<string, string> } {
  const [script, styles] = [readBundle('control.js'), readBundle('control.css')];
  const hash = createHash('sha256').update(script).digest('base64');
  const html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>playwright-faults tap</title>
<style>${PICTURE_STYLES}${styles}</style>
</head>
<body><div id="app"></div><script>${script}</script></body>
</html>
`;
  const headers = {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': `default-src 'none'; script-src 'sha256-${hash}'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'; frame-ancestors 'none'`,
    'cross-origin-opener-policy': 'same-origin',
    'cross-origin-resource-policy': 'same-origin',
    'referrer-policy': 'no-referrer',
    'x-content-type-options': 'nosniff',
    'cache-control': 'no-store',
  };
  return { html, headers };
}
