import type { Page } from '@playwright/test';
import { expect } from 'playwright-faults';
import { serveHtml, test, until } from './support.js';

const log = (page: Page): Promise<string[]> => page.evaluate(() => (globalThis as any).log);
const LOG = '<script>log = []</script>';

test('forwards clicks, keys, text and choices, and sends nothing back', async ({ tap, source, renderer }) => {
  await source.setContent(`${LOG}<input><button><b>Go</b></button><button>Other</button><label><input type=checkbox>Keep</label>
    <select><option>a<option>b</select><div contenteditable></div>
    <script>for (const type of ['click', 'input', 'keydown']) addEventListener(type, (event) => log.push(type))</script>`);
  await renderer.setContent(`${LOG}<textarea data-tap-tag=text onkeydown="log.push(event.key)"></textarea>
    <button data-replicata-tag=go onclick="log.push('go')">x</button><input type=checkbox data-tap-tag=keep>
    <select data-tap-tag=choice><option>a<option>b</select><div contenteditable data-tap-tag=rich>old</div>`);
  const tags = {
    text: source.locator('input').first(),
    go: source.getByRole('button', { name: 'Go' }),
    keep: source.getByRole('checkbox'),
    choice: source.locator('select'),
    rich: source.locator('div'),
  };
  const mirror = await tap.mirror(source, renderer, { endpoints: [], tags });

  await tags.text.pressSequentially('hi');
  await tags.text.press('Escape');
  await source.getByText('Other').click();
  await source.getByText('Go').dblclick();
  await source.getByText('Keep').click();
  await tags.choice.selectOption('b');
  await tags.rich.fill('rich 🌊');
  await expect(renderer.locator('div')).toHaveText('rich 🌊');
  await expect(renderer.locator('textarea')).toHaveValue('hi');
  await expect(renderer.getByRole('checkbox')).toBeChecked();
  await expect(renderer.locator('select')).toHaveValue('b');
  expect(await log(renderer)).toEqual(['h', 'i', 'Escape', 'go', 'go']);

  const heard = await log(source);
  await renderer.locator('textarea').fill('mine');
  await renderer.getByRole('button').click();
  const now = Object.fromEntries((await mirror.timeline()).map((state) => [state.tag, state]));
  expect(now.text).toMatchObject({ source: 'hi', renderer: 'mine', same: false });
  expect(now.rich).toMatchObject({ source: 'rich 🌊', same: true });
  expect(await log(source)).toEqual(heard);
});

test('one send in the source is one send in the renderer, however each is built', async ({ tap, source, renderer }) => {
  const submits = `onsubmit="event.preventDefault(); log.push('sent')"`;
  const onEnter = (code: string) => `onkeydown="if (event.key === 'Enter') { event.preventDefault(); ${code} }"`;
  const builds = [
    `<form ${submits}><input data-tap-tag=box><button data-tap-tag=send>Send</button></form>`,
    `<form ${submits}><textarea data-tap-tag=box ${onEnter('form.requestSubmit()')}></textarea><button data-tap-tag=send>Send</button></form>`,
    `<form ${submits}><input data-tap-tag=box ${onEnter("log.push('sent')")}><button type=button data-tap-tag=send onclick="log.push('sent')">Send</button></form>`,
  ].map((html) => LOG + html.replace('<form', '<form data-tap-tag=form'));
  const deaf = `${LOG}<form data-tap-tag=form ${submits}><textarea data-tap-tag=box></textarea></form>`;
  const tags = { box: source.getByRole('textbox'), send: source.getByRole('button'), form: source.locator('form') };
  const mirror = await tap.mirror(source, renderer, { endpoints: [], tags });
  for (const [theirs, ours] of [...builds.flatMap((one) => builds.map((other) => [one, other])), [builds[1], deaf]]) {
    await Promise.all([source.setContent(theirs), renderer.setContent(ours)]);
    await tags.box.press('Enter');
    if (ours !== deaf) await tags.send.click();
    await until(async () => (await log(renderer)).length, `${theirs}\n${ours}`).toBeGreaterThan(ours === deaf ? 0 : 1);
    await mirror.timeline();
    expect(await log(renderer), `${theirs}\n${ours}`).toEqual(await log(source));
  }
});

test('tags follow a reload, and elements that come and go', async ({ tap, app, source, renderer }) => {
  serveHtml(
    app,
    `<button onclick="this.after(Object.assign(document.createElement('button'), { textContent: 'Stop', onclick() { this.remove() } }))">Start</button>`,
  );
  await renderer.setContent(`${LOG}<button data-tap-tag=stop onclick="log.push('stop')">Halt</button>`);
  const mirror = await tap.mirror(source, renderer, { endpoints: [], tags: { stop: source.getByText('Stop') } });
  for (const expected of [['stop'], ['stop', 'stop']]) {
    await source.reload();
    await source.getByText('Start').click();
    expect((await mirror.timeline()).at(-1)).toMatchObject({ source: 'Stop', renderer: 'Halt' });
    await source.getByText('Stop').click();
    await until(() => log(renderer)).toEqual(expected);
    expect((await mirror.timeline()).at(-1)).toMatchObject({ source: null, same: false });
  }
  await mirror.stop();
  expect(await source.evaluate(() => Object.getOwnPropertyNames(window).join())).not.toContain('playwrightFaults');
});

test('never forwards or keeps a password, also once it is shown', async ({ tap, source, renderer }) => {
  await source.setContent(
    `<form><input id=a type=password></form><input id=b autocomplete=current-password><input id=c><input id=d>`,
  );
  await renderer.setContent(`${LOG}<input data-tap-tag=a><input data-tap-tag=form><input data-tap-tag=b><input data-tap-tag=c type=password><input data-tap-tag=d>
    <script>for (const type of ['input', 'keydown', 'keyup']) addEventListener(type, (event) => log.push(event.target.dataset.tapTag))</script>`);
  const tags = Object.fromEntries(['a', 'b', 'c', 'd'].map((id) => [id, source.locator(`#${id}`)]));
  const mirror = await tap.mirror(source, renderer, { endpoints: [], tags: { ...tags, form: source.locator('form') } });
  await tags.a.pressSequentially('hun');
  await tags.a.evaluate((input: HTMLInputElement) => (input.type = 'text'));
  await tags.a.pressSequentially('ter');
  await tags.b.pressSequentially('hun');
  await tags.c.fill('plain');
  await tags.d.fill('plain');
  await until(() => log(renderer)).toEqual(['d']);
  const timeline = await mirror.timeline();
  expect(JSON.stringify(timeline)).not.toMatch(/hun|ter"/);
  expect(timeline.findLast(({ tag }) => tag === 'a')).toMatchObject({ source: '(password)' });
});

test("the renderer keeps its policy, and gets the source's close code", async ({
  tap,
  app,
  site,
  source,
  renderer,
}) => {
  app.sockets.on('connection', (socket) => socket.close(4401, 'expired'));
  const policy = "connect-src 'self'; script-src 'none'";
  serveHtml(
    site,
    `<meta http-equiv="content-security-policy" content="${policy}"><script>document.title = 'off'</script>`,
  );
  await tap.mirror(source, renderer, { endpoints: [{ from: '**/live', to: '**/socket' }] });
  await renderer.reload();
  const endOf = (page: Page, url: string) =>
    page.evaluate((url) => {
      const socket = new WebSocket(url);
      return new Promise((done) => {
        socket.onerror = () => done('failed');
        socket.onclose = ({ code, reason }) => done(`${code} ${reason}`);
      });
    }, url);
  await endOf(source, '/live');
  expect(await endOf(renderer, `${app.url}/socket`)).toBe('failed');
  expect(await endOf(renderer, '/socket')).toBe('4401 expired');
  expect(await renderer.title()).toBe('');
});

test('a socket that the renderer opens past the mirror is an error', async ({ tap, source, renderer }) => {
  await renderer.addScriptTag({ content: 'const WebSocket = self.WebSocket' });
  const mirror = await tap.mirror(source, renderer, { endpoints: [{ from: '**/live', to: '**/socket' }] });
  await renderer.evaluate(
    "new Promise((done) => Object.assign(new WebSocket('/socket'), { onopen: done, onclose: done }))",
  );
  await expect(mirror.stop()).rejects.toThrow('WS /socket went to the network');
});
