import { expect, mergeTests } from '@playwright/test';
import { writeTape } from 'playwright-faults/tape';
import { Mirror } from '../../dist/src/tap/mirror/mirror.js';
import { linesOf } from '../../dist/src/tap/mirror/spec-lines.js';
import { trySpec } from '../../dist/src/tap/mirror/spec-trial.js';
import { specOf } from '../../dist/src/tap/mirror/spec-writer.js';
import { test as runnerTest } from '../support/runner.js';
import { fetched, streaming } from '../tap/support.js';
import { serveHtml, test as mirrorTest } from './support.js';

const test = mergeTests(mirrorTest, runnerTest);

const RENDERER = `<button id=ask>Ask</button><button id=note>Note</button><p data-tap-tag=log></p><script>
  const log = (text) => document.querySelector('p').append(text + ' ');
  const socket = new WebSocket('/socket');
  socket.onmessage = ({ data }) => log(data);
  socket.onclose = ({ code }) => log(code);
  note.onclick = () => log('note');
  ask.onclick = async () => {
    try {
      for await (const chunk of (await fetch('/api/chat')).body) log(new TextDecoder().decode(chunk).trim());
    } catch {
      log('broken');
    }
  };
</script>`;

test('a written spec repeats socket messages between clicks, and two answers that were cut', async ({
  app,
  site,
  source,
  renderer,
  project,
}) => {
  const mirror = new Mirror({ recordsAll: false, hide: (work) => work(), warn() {} });
  mirror.player.faults = [{ kind: 'cut', at: { event: 2 }, times: 2 }];
  mirror.expose([
    { from: '**/backend/*', to: '/api/chat' },
    { from: '**/live', to: '/socket' },
  ]);
  await mirror.setRenderer(renderer);
  await mirror.setSource(source);
  serveHtml(site, RENDERER);
  await renderer.reload();
  const log = renderer.locator('p');

  for (const name of ['abc', 'xyz']) {
    app.routes[`/backend/${name}`] = streaming([`${name}\n`, 'more\n', 'lost\n'], 15, { 'content-type': 'text/csv' });
    await fetched(source, `/backend/${name}`);
    // As after a forwarded click, which asks for a new stream and not for the one that was cut.
    mirror.library.pinned = mirror.sourceStreams.all.at(-1);
    await renderer.click('#ask');
    await expect(log).toContainText(`${name} more broken`);
  }
  app.sockets.on('connection', (socket) => socket.on('message', (text: Buffer) => socket.send(text.toString())));
  mirror.player.faults = [];
  await source.evaluate(`new Promise((done) => ((window.socket = new WebSocket('/live')).onopen = done))`);
  for (const message of ['one', '{"api_key":"x9-planted-7"}', 'x9-planted-7']) {
    await renderer.click('#note');
    await source.evaluate(`socket.send('${message}')`);
    await expect(log).toContainText(`note ${message}`);
  }
  await source.evaluate('socket.close(4001)');
  await expect(log).toContainText(/\d{4} $/);

  const { script } = mirror.renderer!;
  const shown = await mirror.renderer!.texts();
  const { lines, tape } = linesOf({ script, shown, redact: [] });
  const spec = specOf(lines, { title: 'kept', tapeName: 'kept.jsonl' });
  await mirror.stop();
  expect(spec).toContain('abc more broken xyz more broken note one note {"api_key":"REDACTED****"} note REDACTED****');
  writeTape(project.write({ 'kept.spec.ts': spec }).path('kept.jsonl'), tape);
  expect((await project.stripTypes().test()).output, spec).toContain('1 passed');
});

test('a text that the page only passes through fails the trial of a spec', async ({ browser, site }) => {
  serveHtml(
    site,
    `<p>typing</p><script>setTimeout(() => (document.querySelector('p').innerText = 'typed'), 200)</script>`,
  );
  const check = { verb: 'expect', selector: 'p', text: 'typing', timeout: 500 } as const;
  const failure = await trySpec(browser, [{ verb: 'goto', url: site.url }, check], { streams: [] });
  expect(failure).toMatchObject({ line: check, message: expect.stringContaining('typed') });
});
