import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Page, expect, mergeTests } from '@playwright/test';
import { chunksOf, readTape } from 'playwright-faults/tape';
import { rendererApp } from '../../examples/mirror/renderer/server.mjs';
import { sourceApp } from '../../examples/mirror/source/server.mjs';
import { type Project, ROOT, test as runnerTest } from '../support/runner.js';
import { EVENTS, fetched, streaming } from '../tap/support.js';
import { freePort, listen } from '../support/loopback.js';
import { got, heldStreams, serveHtml, startChrome, startReading, test as mirrorTest, until } from './support.js';

const SETTINGS = 'playwright-faults.tap.json';
const HEAD = { format: 'playwright-faults/tap-settings', version: 1 };

const test = mergeTests(mirrorTest, runnerTest).extend<{
  chrome: Awaited<ReturnType<typeof startChrome>>;
  startTap: (...args: string[]) => Promise<ReturnType<Project['start']> & { url: string }>;
}>({
  async chrome({}, use) {
    const chrome = await startChrome();
    await use(chrome);
    await chrome.close();
  },
  async startTap({ project }, use) {
    const started: ReturnType<Project['start']>[] = [];
    await use(async (...args) => {
      const command = project.start(join(ROOT, 'dist/src/cli/main.js'), ['tap', ...args]);
      started.push(command);
      await expect.poll(command.printed, { timeout: 40_000, intervals: [50] }).toContain('Ctrl-C stops it.');
      return { ...command, url: /Control page: (\S+)/.exec(command.printed())![1] };
    });
    for (const { child } of started) child.kill('SIGINT');
    await Promise.all(started.map(({ done }) => done));
  },
});

const eventually = expect.configure({ timeout: 15_000 });
const advice = (control: Page) => eventually(control.getByRole('status', { name: 'Next step' }));
const click = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();

async function shoot(control: Page, name: string) {
  if (process.env.SCREENSHOTS) await control.screenshot({ path: test.info().outputPath(`${name}.png`) });
}

async function chooseTab(control: Page, role: string, title: string) {
  const select = control.getByLabel(`${role} tab`);
  await select.selectOption(await select.locator('option', { hasText: title }).getAttribute('value'));
}

test('a first-time user mirrors a chat app into a React renderer, and keeps a spec that passes', async ({
  chrome,
  project,
  startTap,
}, testInfo) => {
  let gate = Promise.resolve();
  const servers = [
    sourceApp((event: number) => (event === 4 ? gate : new Promise((done) => setTimeout(done, 15)))),
    rendererApp(),
  ];
  const [sourceUrl, rendererUrl] = await Promise.all(servers.map(async (server) => (await listen(server)).origin));
  const source = await chrome.tab(sourceUrl);
  const { url, child, done } = await startTap('--attach', chrome.address);
  const control = await chrome.tabAt(url);

  await test.step('choose the tabs', async () => {
    await advice(control).toContainText('Choose the source');
    await shoot(control, 'start');
    await chooseTab(control, 'Source', 'Some chat app');
    await advice(control).toContainText('Choose the renderer');
    await control.getByLabel('Renderer address').fill('renderer.test');
    await click(control, 'Open in a new tab');
    await eventually(control.getByRole('alert')).toContainText('The renderer must be local');
    await control.getByLabel('Renderer address').fill(rendererUrl);
    await click(control, 'Open in a new tab');
    await advice(control).toContainText('Use the app');
  });
  const renderer = await chrome.tabAt(`${rendererUrl}/`);

  await test.step('expose the stream, dismiss the rest', async () => {
    await source.reload();
    await source.getByLabel('Message').fill('first');
    await click(source, 'Send');
    await advice(control).toContainText('/backend/conversation/:id streams');
    await control.getByRole('button', { name: /^Dismiss GET/ }).click();
    await control.getByText('1 dismissed').click();
    await control.getByRole('button', { name: /^Restore GET/ }).click();
    await eventually(control.getByLabel('Source pattern')).toHaveValue('**/backend/conversation/*');
    await control.getByLabel('Renderer URL').fill('/api/chat');
    await click(control, 'Expose');
    await eventually(control.getByRole('table', { name: 'Chunks' })).toContainText('[DONE]');
    expect(await source.evaluate(() => Object.getOwnPropertyNames(window).join())).not.toContain('playwrightFaults');
  });

  await test.step('tag by list and by picking', async () => {
    await control.getByRole('tab', { name: 'Elements' }).click();
    await click(control, 'List elements');
    for (const [button, name] of [
      ['Tag textbox Message', 'prompt'],
      ['Tag log Answer', 'answer'],
    ]) {
      await click(control, button);
      await control.getByLabel('Tag name').fill(name);
      await click(control, 'Add tag');
      await control.getByLabel('Tag name').waitFor({ state: 'detached' });
    }
    await source.getByLabel('Message').fill('not to be sent');
    await click(control, 'Pick in the page');
    await control.getByText('Click an element in the source tab').waitFor();
    await click(source, 'Send');
    await eventually(control.getByLabel('Tag name')).toHaveValue('send');
    await shoot(control, 'elements');
    await click(control, 'Add tag');
    await eventually(control.getByText('paired')).toHaveCount(3);
    await expect(source.getByLabel('Message')).toHaveValue('not to be sent');
    await source.reload();
  });

  await test.step('the renderer shows the first words while the stream is open', async () => {
    await control.getByRole('tab', { name: 'Network' }).click();
    await control.getByRole('checkbox', { name: 'lineEndings' }).click();
    await eventually(control.getByText('faults: lineEndings')).toBeVisible();
    await control.getByRole('checkbox', { name: 'rechunk' }).click();
    await eventually(control.getByText('faults: lineEndings, rechunk')).toBeVisible();
    let open = () => {};
    gate = new Promise((resolve) => (open = resolve));
    await source.getByLabel('Message').fill("what's <new>?");
    await source.keyboard.press('Enter');
    await eventually(renderer.getByRole('article')).toContainText('You asked:');
    await expect(renderer.getByRole('status')).toHaveText('Answering…');
    await eventually(control.getByText('mirroring into /api/chat')).toBeVisible();
    open();
    await eventually(renderer.getByRole('status')).toHaveText('Done');
    await expect(renderer.getByRole('article')).toContainText("You asked: what's <new>?");
    await expect(renderer.getByRole('listitem')).toHaveText(['inside a word', 'inside a character, like é or 🌊']);
  });

  await test.step('the timeline marks what differs', async () => {
    await control.getByRole('tab', { name: 'Timeline' }).click();
    await eventually(control.getByText('answer: differs')).toBeVisible();
    await eventually(control.getByText('prompt: same')).toBeVisible();
    await eventually(control.locator('del').first()).toHaveText('**');
    await shoot(control, 'timeline');
  });

  await test.step('keep it', async () => {
    await control.getByRole('tab', { name: 'Network' }).click();
    await chrome.context.grantPermissions(['clipboard-read', 'clipboard-write']);
    await click(control, 'Copy chunks');
    await control.getByText('Copied').waitFor();
    expect(JSON.parse(await control.evaluate(() => navigator.clipboard.readText()))[0].data).toContain(
      'delta_encoding',
    );
    await click(control, 'Save tape');
    await control.getByText('Wrote mirrored.tape.jsonl').waitFor();
    expect(readTape(project.path('mirrored.tape.jsonl')).streams).toHaveLength(2);
    await click(control, 'Write spec');
    await control.getByText('npx playwright test mirrored.spec.ts').waitFor();
    await shoot(control, 'network');
  });

  child.kill('SIGINT');
  expect((await done).code).toBe(0);
  expect(source.isClosed()).toBe(false);
  const [{ value: session }] = await chrome.context.cookies();
  for (const tape of ['mirrored.tape.jsonl', 'mirrored.spec-tape.jsonl'])
    expect(project.read(tape)).not.toContain(session);
  expect(project.readJson(SETTINGS)).toMatchObject({
    ...HEAD,
    endpoints: [{ from: '**/backend/conversation/*', to: '/api/chat', method: 'POST' }],
    tags: { prompt: 'textarea[aria-label="Message"]', send: 'role=button[name="Send"s]' },
  });
  servers[0].close().closeAllConnections();
  const spec = project.read('mirrored.spec.ts');
  await testInfo.attach('spec', { body: spec });
  if (process.env.SCREENSHOTS) console.log(spec);
  expect(spec).toContain('So decode with stream: true.');
  const result = await project.test();
  servers[1].close().closeAllConnections();
  expect(result.output).toContain('1 passed');
});

const ASKING_PAGE = `<button id=ask>Ask</button><button id=stop>Stop</button><p data-tap-tag=log></p><script>
  const log = (text) => document.querySelector('p').append(text + ' ');
  ask.onclick = async () => {
    const asking = new AbortController();
    document.querySelector('#stop').onclick = () => asking.abort();
    try {
      const response = await fetch('/api/chat', { signal: asking.signal });
      if (!response.ok) return log(response.status);
      for await (const chunk of response.body) log(new TextDecoder().decode(chunk).trim());
    } catch {
      log('stopped');
    }
  };
</script>`;

test('writes a spec that passes after a session of trial and error, and loses no file', async ({
  chrome,
  project,
  startTap,
  app,
  site,
}) => {
  serveHtml(site, ASKING_PAGE);
  site.routes['/api/chat'] = (_, response) => response.writeHead(404).end('Not found');
  const { url } = await startTap('--attach', chrome.address, '--source', app.url, '--renderer', site.url);
  const [control, source, renderer] = await Promise.all(
    [url, `${app.url}/`, `${site.url}/`].map((at) => chrome.tabAt(at)),
  );
  const kept = eventually(control.getByRole('status', { name: 'Kept' }));
  async function answer(name: string) {
    app.routes[`/backend/${name}`] = streaming(
      [1, 2].map((part) => `${name}${part}\n`),
      1,
      { 'content-type': 'application/x-ndjson' },
    );
    await fetched(source, `/backend/${name}`);
  }
  async function press(button: string, shown: string) {
    await renderer.click(button);
    await eventually(renderer.locator('p')).toContainText(shown);
  }

  await test.step('ask before Expose, edit the exposure, stop a stalled stream, and stall again', async () => {
    await answer('a');
    await press('#ask', '404');
    await control.getByLabel('Renderer URL').fill('/api/chat');
    await click(control, 'Expose');
    await advice(control).toContainText('Make the renderer ask');
    await press('#ask', 'a2');
    await control.getByLabel('Source pattern').fill('**/backend/*');
    await control.getByLabel('Source pattern').press('Enter');
    const faults = control.getByRole('region', { name: 'Faults' });
    await faults.getByRole('checkbox', { name: 'stall' }).click();
    const knobs = faults.locator('.fault', { hasText: 'stall' }).getByRole('spinbutton');
    await eventually(knobs).toHaveCount(2);
    // The second is turned before the command has answered the first.
    await knobs.evaluateAll((inputs: HTMLInputElement[]) => {
      for (const [knob, value] of ['1', '60000'].entries())
        Object.assign(inputs[knob], { value }).dispatchEvent(new Event('input'));
    });
    await until(() => project.readJson(SETTINGS).faults).toMatchObject([{ at: { event: 1 }, forMs: 60_000 }]);
    await answer('b');
    await press('#ask', 'b1');
    await press('#stop', 'stopped');
    await answer('c');
    await press('#ask', 'c1');
  });

  await test.step('"Replace it" is for the name that it was offered for', async () => {
    project.write({ 'mirrored.tape.jsonl': 'mine', 'new.spec.ts': 'mine', 'new.spec-tape.jsonl': 'mine' });
    await click(control, 'Save tape');
    await kept.toContainText('mirrored.tape.jsonl is there already');
    await control.getByLabel('Name').fill('new');
    await kept.not.toContainText('Replace it');
    await click(control, 'Save tape');
    await kept.toContainText('Wrote new.tape.jsonl');
  });
  const saved = project.read('new.tape.jsonl');

  await test.step('a spec that fails is not written, unless as a draft', async () => {
    serveHtml(site, `<button id=ask></button>${ASKING_PAGE}`);
    await expect(async () => {
      await click(control, 'Write spec');
      await expect(control.getByText('new.spec.ts is there already, with its new.spec-tape.jsonl')).toBeVisible({
        timeout: 200,
      });
    }).toPass({ intervals: [0] });
    await click(control, 'Replace it');
    await kept.toContainText(/No spec was written.*resolved to 2 elements.*At: .*#ask/s);
    expect(['new.spec.ts', 'new.spec-tape.jsonl'].map((file) => project.read(file))).toEqual(['mine', 'mine']);
    await click(control, 'Write it anyway');
    await kept.toContainText('Wrote new.spec.ts');
    expect(project.read('new.spec.ts')).toContain('test.fixme(');
  });

  serveHtml(site, ASKING_PAGE);
  await click(control, 'Write spec');
  await click(control, 'Replace it');
  await kept.toContainText('Wrote new.spec.ts');
  expect(project.read('mirrored.tape.jsonl')).toBe('mine');
  expect(project.read('new.tape.jsonl')).toBe(saved);
  expect(project.read('new.spec.ts')).toContain("'404 a1 a2 b1 stopped c1'");
  expect((await project.stripTypes().test()).output).toContain('1 passed');
});

test('takes up its settings, follows the elements, and goes on after Chrome has quit', async ({
  chrome,
  project,
  startTap,
  app,
  site,
  page: control,
}) => {
  serveHtml(
    app,
    `<title>App</title><button id=go>Go</button><input type=password aria-label=Secret><div role=tab>Files</div><p>Plain</p><span>Chip</span>
    <script>document.querySelector('span').__reactProps$x = { onClick() {} }</script>`,
  );
  const streams = heldStreams(app);
  const endpoints = [{ from: '**/backend/chat', to: '/api/chat' }];
  const settings = {
    ...HEAD,
    source: `${app.url}/`,
    renderer: `${site.url}/`,
    endpoints,
    tags: { go: '#go' },
    mine: 1,
  };
  project.write({ [SETTINGS]: JSON.stringify(settings) });
  let [source, renderer] = [await chrome.tab(app.url), await chrome.tab(site.url)];
  const command = await startTap('--attach', chrome.address);
  await control.goto(command.url);

  await control.getByRole('tab', { name: 'Elements' }).click();
  await click(control, 'List elements');
  const found = control.getByRole('region', { name: 'Elements of the source' }).getByRole('listitem');
  await eventually(found).toHaveText([/Go.*go/, /Secret.*never forwarded/, /Files.*ARIA role/, /Chip.*React handler/]);
  await eventually(control.getByText('Add data-tap-tag="go"')).toBeVisible();
  await found.nth(2).hover();
  await eventually(source.locator('playwright-faults-outline')).toBeVisible();
  await source.evaluate(() => (document.querySelector('#go')!.outerHTML = '<a href=/>&lt;b>New</a>'));
  await eventually(control.getByText('stale')).toBeVisible();
  await control.getByLabel('Search elements').fill('link');
  await eventually(found).toHaveText([/<b>New/]);

  // A dialog is the user's to answer.
  source.once('dialog', (dialog) => setTimeout(() => void dialog.accept(), 300));
  expect(await source.evaluate(() => confirm())).toBe(true);

  (await streams.start(source)).write(EVENTS[0]);
  await startReading(renderer, '/api/chat');
  await until(async () => (await got(renderer)).chunks).toEqual([EVENTS[0]]);
  await chrome.context.close();
  chrome.unplug();
  await advice(control).toContainText('The connection to Chrome is lost. Trying again… What was recorded is kept.');
  await control.getByRole('tab', { name: 'Network' }).click();
  await click(control, 'Save tape');
  await control.getByText('Wrote').waitFor();
  expect(chunksOf(readTape(project.path('mirrored.tape.jsonl')))).toMatchObject([{ data: EVENTS[0] }]);

  await chrome.restart();
  await advice(control).toContainText('The source tab was closed');
  for (const role of ['Source', 'Renderer'])
    await control.getByRole('group', { name: role }).getByRole('button', { name: 'Open in a new tab' }).click();
  [source, renderer] = [await chrome.tabAt(`${app.url}/`), await chrome.tabAt(`${site.url}/`)];
  (await streams.start(source)).write(EVENTS[1]);
  await startReading(renderer, '/api/chat');
  await until(async () => (await got(renderer)).chunks).toEqual([EVENTS[1]]);
  expect(project.readJson(SETTINGS)).toMatchObject(settings);
});

test("a saved tape masks a token that the answer repeats from the source's storage", async ({
  chrome,
  project,
  startTap,
  app,
  page: control,
}) => {
  const token = 'u7Hq2Zr9Kx4Vm1Tb8Wn5Jd';
  serveHtml(app, `<script>localStorage.authToken = '${token}'</script>`);
  const streams = heldStreams(app);
  const endpoints = [{ from: '**/backend/chat', to: '/api/chat' }];
  project.write({ [SETTINGS]: JSON.stringify({ ...HEAD, source: `${app.url}/`, endpoints }) });
  const source = await chrome.tab(app.url);
  await control.goto((await startTap('--attach', chrome.address)).url);
  (await streams.start(source)).end(`data: You are ${token}\n\n`);
  await control.getByRole('tab', { name: 'Network' }).click();
  await control.getByRole('button', { name: 'Copy chunks' }).waitFor();
  await until(async () => (await got(source)).end).not.toBe('open');
  await click(control, 'Save tape');
  await control.getByText('Wrote').waitFor();
  expect(project.read('mirrored.tape.jsonl')).toContain('You are REDACTED');
});

test('the control page shows what is in force, and lets each slip be mended', async ({
  chrome,
  project,
  startTap,
  app,
  site,
  page: control,
}) => {
  serveHtml(app, '<title>App</title><button>Go</button><button>Stop</button>');
  serveHtml(site, '<button data-tap-tag=send>Ask</button><p data-tap-tag=answer></p>');
  app.routes['/backend/chat'] = streaming([EVENTS[0], EVENTS[1] + EVENTS[2]], 50);
  const renderer = await chrome.tab(site.url);
  const { url } = await startTap('--attach', chrome.address, '--source', `127.0.0.1:${await freePort()}`);
  await control.goto(url);

  await advice(control).toContainText('The source did not load');
  await shoot(control, 'dead');
  await control.getByLabel('Source address').fill(app.url);
  await click(control, 'Open');
  await eventually(control.getByText('watched', { exact: true })).toBeVisible();
  await chooseTab(control, 'Renderer', site.url);
  await advice(control).toContainText('Use the app');
  await fetched(renderer, '/api/ask');
  await fetched(await chrome.tabAt(`${app.url}/`), '/backend/chat');

  await control.getByRole('button', { name: 'Expose', exact: true }).dblclick();
  await advice(control).toContainText('the renderer has asked for /api/ask');
  await eventually(control.getByText('/api/ask, which nothing is exposed as')).toBeVisible();
  expect(project.readJson(SETTINGS).endpoints).toHaveLength(1);
  await eventually(control.getByRole('table', { name: 'Chunks' }).locator('td:first-child')).toHaveText(['0', '1–2']);

  await control.getByRole('checkbox', { name: 'rechunk' }).click();
  const size = control.getByLabel('rechunk size');
  await size.fill('3');
  await until(() => project.readJson(SETTINGS).faults).toMatchObject([{ size: 3 }]);
  await size.fill('0');
  await size.blur();
  await eventually(control.getByText('rechunk needs a whole number from 1 up. It stays at 3.')).toBeVisible();
  await expect(size).toHaveValue('3');
  await shoot(control, 'network');

  await control.getByRole('tab', { name: 'Elements' }).click();
  await click(control, 'List elements');
  await click(control, 'Tag button Go');
  await click(control, 'send');
  await click(control, 'Add tag');
  await eventually(control.getByText('paired')).toBeVisible();
  await click(control, 'Tag button Stop');
  await control.getByLabel('Tag name').fill('send');
  await expect(control.getByText('"send" is the tag of role=button[name="Go"s] now.')).toBeVisible();
  await shoot(control, 'elements');
  await click(control, 'Replace it');
  await until(() => project.readJson(SETTINGS).tags).toEqual({ send: 'role=button[name="Stop"s]' });
});

test('launches a Chrome of its own, and shows its page only to who has the token', async ({
  project,
  startTap,
  app,
  site,
  page,
  request,
}) => {
  serveHtml(app, '<script>fetch("/backend/items/42")</script>');
  const { url } = await startTap(
    '--headless',
    '--profile',
    'profile',
    '--source',
    `${app.url}/?key=k1`,
    '--renderer',
    site.url,
  );
  expect(existsSync(project.path('profile'))).toBe(true);
  await page.goto(url);
  await eventually(page.getByRole('region', { name: 'Endpoints' })).toContainText('GET /backend/items/:id');
  expect(project.readJson(SETTINGS).source).toBe(`${app.url}/`);

  const { origin, hostname } = new URL(url);
  expect(hostname).toBe('127.0.0.1');
  for (const [address, headers] of [
    [origin, {}],
    [url.replace(/.\/$/, '!/'), {}],
    [url, { host: 'rebound.test' }],
  ] as const)
    expect((await request.get(address, { headers })).status()).toBe(403);
  // Even a page that has learnt the token gets nothing.
  await page.goto(site.url);
  const tries = await page.evaluate(async (url) => {
    const socket = new WebSocket(url.replace('http', 'ws'));
    const opened = new Promise((done) => (socket.onopen = socket.onerror = ({ type }: Event) => done(type)));
    return [
      await opened,
      await fetch(url).then(
        () => 'read',
        () => 'error',
      ),
    ];
  }, url);
  expect(tries).toEqual(['error', 'error']);
});

test('names the flag or the file that is wrong, and changes nothing', async ({ project, site }) => {
  const torn = '{ "format": "playwright-faults/tap-settings", "vers';
  project.write({ 'torn.json': torn });
  site.routes['/json/version/'] = site.routes['/json/version'] = (_, response) => response.writeHead(404).end();
  const cases: [string[], string][] = [
    [['--attach', site.url], `Cannot attach to ${site.url}`],
    [['--attach', site.url, '--renderer', 'https://renderer.test'], 'The renderer must be local'],
    [['--attach', site.url, '--settings', 'torn.json'], 'torn.json is not valid JSON'],
  ];
  for (const [args, message] of cases) {
    const { code, output } = await project.command(['tap', ...args]);
    expect(output).toContain(message);
    expect(code).toBe(1);
  }
  expect(project.read('torn.json')).toBe(torn);
  expect(existsSync(project.path(SETTINGS))).toBe(false);
});
