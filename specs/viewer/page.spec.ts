import { type Page, expect } from '@playwright/test';
import { captionOf, diagramOf, stateOf, test } from './fixtures.js';
import { HOSTILE, traceFullOf } from './hostile.js';
import { STALE_READ, longRun, lostEdit, traceOf } from './traces.js';

test('it opens on the violation with its evidence, and the keys move through the states', async ({ page, show }) => {
  await show(lostEdit());
  await expect(page).toHaveTitle(/notes converge/);
  await expect(captionOf(page)).toHaveText('noLostEdit fails: "tok2" is gone.');
  await expect(page.getByRole('region', { name: 'History of “tok2”' })).toContainText('bob no longer has it');
  await expect(page.getByRole('region', { name: 'Errors' })).toContainText('WebSocket is already closed');
  await expect(page.getByRole('img', { name: 'Screenshot of bob' })).toHaveJSProperty('naturalWidth', 1);
  await expect(stateOf(page, 'bob')).toHaveText('tok1');

  await page.keyboard.press('Shift+ArrowLeft');
  await expect(captionOf(page)).toHaveText('After 20 ms, bob is back online');
  await expect(stateOf(page, 'bob')).toHaveText('tok1 tok2');
  await expect(stateOf(page, 'bob').locator('mark')).toHaveText('tok2');
  await expect(page.getByTestId('difference').locator('> ins')).toHaveText('tok2');
  await page.getByLabel('Compare with').selectOption('diff with bob');
  await expect(page.getByTestId('difference').locator('> del')).toHaveText('tok2');

  await diagramOf(page).press('Home');
  await expect(stateOf(page, 'alice')).toHaveText('empty');
  await page.keyboard.press('v');
  await expect(captionOf(page)).toContainText('noLostEdit fails');
});

test('one changed field is compared by words, and several by lines', async ({ page, show }) => {
  await show(
    traceOf([
      { t: 0, type: 'state', lane: 'a', value: { text: 'one two', done: true } },
      { t: 0, type: 'state', lane: 'b', value: { text: 'one', done: false } },
      { t: 1, type: 'violation', check: 'same', message: '', expected: { text: 'one too', done: true } },
    ]),
  );
  await expect(page.getByTestId('difference').locator('> ins')).toHaveText(['two', '+ text: "one" + done: false']);
  await expect(stateOf(page, 'expected')).toHaveText('text: "one too", done: true');
});

test('a click shows a message, and the address leads back to it', async ({ page, show }) => {
  await show(lostEdit(200));
  await diagramOf(page).locator('.arc.lost text').first().click();
  await expect(page.getByTestId('contents')).toHaveText('bytes "\\x00\\x02tok2"');
  await expect(page).toHaveURL(/#event=13$/);
  await page.reload();
  await expect(captionOf(page)).toContainText('bob sends “update”');

  // This one is no key event.
  await page.goto(page.url().replace('=13', '=15'));
  await expect(page.getByTestId('contents')).toHaveText('{caret: 0}');
  await expect(page.getByLabel('key events only')).not.toBeChecked();
});

test('search and filters narrow the diagram', async ({ page, show }) => {
  await show(lostEdit(200));
  await page.keyboard.press('/');
  await page.keyboard.type('caret: 199');
  await expect(page.getByTestId('shown')).toHaveText('2 of 423 events');
  await page.keyboard.press('Enter');
  await expect(page.getByTestId('contents')).toHaveText('{caret: 199}');
  await page.getByRole('searchbox').fill('nowhere');
  await expect(diagramOf(page)).toContainText('No event matches');

  await page.getByRole('searchbox').fill('');
  await page.getByLabel('Lane', { exact: true }).selectOption('alice');
  await expect(diagramOf(page).locator('.pill.action')).toHaveText(['types "tok1"']);
  await expect(diagramOf(page).locator('.arc').first()).toBeAttached();
  await page.getByLabel('messages').uncheck();
  await expect(diagramOf(page).locator('.arc')).toHaveCount(0);
});

test('play runs to the end and stops', async ({ page, show }) => {
  await show(STALE_READ);
  await expect(diagramOf(page).locator('.bar')).toHaveCount(4);
  await expect(diagramOf(page).locator('.pill.error')).toHaveText('read → 0 — fits no valid order');
  await page.keyboard.press('Space');
  await expect(captionOf(page)).toContainText('a starts write 1');
  await page.getByLabel('Speed').selectOption('16');
  await expect(captionOf(page)).toContainText('linearizable fails');
  await expect(page.getByRole('button', { name: 'Play' })).toBeVisible();
});

test('a long run is scrubbed, scrolled and zoomed, and only what is in view is drawn', async ({ page, show }) => {
  await show(longRun(10_000));
  await page.keyboard.press('a');
  await page.getByRole('slider').fill('5000');
  await expect(page.getByRole('region', { name: 'Event', exact: true })).toContainText('Event 5,000');
  await expect(diagramOf(page).locator('.lane-head').nth(2)).toHaveText('3leader, term 2');
  await expect(stateOf(page, '3')).toContainText('role: "leader"');
  await expect(diagramOf(page).locator('.arc.selected')).toBeInViewport();

  const arcs = diagramOf(page).locator('.arc');
  const drawn = await arcs.count();
  expect(drawn).toBeLessThan(100);
  await page.getByRole('button', { name: 'Zoom out' }).click({ clickCount: 3 });
  await expect.poll(() => arcs.count()).toBeGreaterThan(drawn * 3);
  await diagramOf(page).evaluate((pane) => pane.scrollTo(0, 0));
  await expect(diagramOf(page).locator('[data-event="0"]')).toBeInViewport();
});

test('it follows the theme of the system, and the button overrides that', async ({ page, show }) => {
  await page.emulateMedia({ colorScheme: 'dark' });
  await show(lostEdit());
  await expect(page.locator('body')).toHaveCSS('background-color', 'rgb(15, 20, 27)');
  await page.getByRole('button', { name: 'Light / dark' }).press('Space');
  await expect(page.locator('body')).toHaveCSS('background-color', 'rgb(255, 255, 255)');
});

async function drop(page: Page, name: string, text: string) {
  const dataTransfer = await page.evaluateHandle(
    (file) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([file.text], file.name));
      return transfer;
    },
    { name, text },
  );
  await page.locator('h1').dispatchEvent('drop', { dataTransfer });
}

test('a torn trace opens with a warning, and a dropped file is checked and shown', async ({ page, show }) => {
  await show(lostEdit().slice(0, -20));
  await expect(page.getByRole('alert')).toContainText('trace.jsonl, line 30, is cut off');
  await expect(diagramOf(page)).toContainText('types "tok1"');

  await drop(page, 'bad.jsonl', `${traceOf([])}{"t":1,"type":"drop","id":"one","reason":""}\n`);
  await expect(page.getByRole('alert').first()).toHaveText('bad.jsonl, line 2, is not valid: /id must be integer.');
  await expect(diagramOf(page)).toContainText('types "tok1"');

  const moirae = '{"kind":"header","v":2,"nodes":1,"unit":"ns"}\n{"t":2000000,"kind":"timer","node":1,"name":"tick"}';
  await drop(page, 'moirae.jsonl', moirae);
  await expect(captionOf(page)).toHaveText('The timer “tick” fires on node 1.');
  await expect(page.getByRole('alert')).toHaveCount(0);

  await page.getByLabel('Open a trace').setInputFiles({ name: 'e', mimeType: '', buffer: Buffer.from(traceOf([])) });
  await expect(page.getByText('This trace has no events.')).toBeVisible();
});

test('a search finds what the diagram and the panel show, and Escape ends it', async ({ page, show }) => {
  await show(longRun(10_000));
  const [box, shown] = [page.getByRole('searchbox'), page.getByTestId('shown')];
  const unfiltered = (await shown.textContent())!;
  for (const text of ['leader, term 2', 'role: "leader"']) {
    await box.fill(text);
    await expect(diagramOf(page).locator('.pill.role').first()).toContainText('leader, term');
  }
  await box.press('Escape');
  await expect(box).toHaveValue('');
  await expect(shown).toHaveText(unfiltered);
});

test('the link to a moment is copied, and that of an opened trace asks for its file', async ({
  page,
  context,
  show,
}) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  async function copied() {
    await page.getByText('Link to this moment').click();
    await page.getByText('Link copied').waitFor();
    return page.evaluate(() => navigator.clipboard.readText());
  }
  await show(lostEdit());
  const own = await copied();
  await drop(page, 'read.jsonl', STALE_READ);
  await expect(captionOf(page)).toContainText('linearizable fails');
  await diagramOf(page).press('Home');
  const other = await copied();

  await page.goto(own);
  await expect(captionOf(page)).toContainText('noLostEdit fails');
  await page.goto(other);
  await page.reload();
  await expect(page.getByText('This link is to a moment of read.jsonl')).toBeVisible();
  await expect(diagramOf(page)).toHaveCount(0);
  await drop(page, 'read (1).jsonl', STALE_READ);
  await expect(captionOf(page)).toContainText('a starts write 1');

  // As on a report that is served over plain http.
  await page.evaluate(() => Object.defineProperty(navigator, 'clipboard', { value: undefined }));
  await page.getByText('Link to this moment').click();
  await expect(page.getByLabel('Link to this moment')).toHaveValue(/#event=1&of=read/);
});

test('the expected text is green and the wrong one red, and a crash takes its state at once', async ({
  page,
  show,
}) => {
  await show(
    traceOf([
      { t: 0, type: 'state', lane: 'a', value: 'Caf??' },
      { t: 0, type: 'state', lane: 'b', value: { role: 'leader' } },
      { t: 1, type: 'fault', fault: 'rechunk', lanes: ['a'], text: 'A chunk ends at byte 4' },
      { t: 2, type: 'fault', id: 1, fault: 'crash', lanes: ['b'], text: 'crashes' },
      { t: 2, type: 'state', lane: 'b', value: null },
      { t: 3, type: 'violation', check: 'same', message: '', expected: 'Café' },
    ]),
  );
  await page.getByLabel('Compare with').selectOption('usual');
  const colourOf = (part: string) =>
    page
      .getByTestId('difference')
      .locator(`> ${part}`)
      .first()
      .evaluate((each) => getComputedStyle(each).color.match(/\d+/g)!.map(Number));
  const [right, wrong] = [await colourOf('del'), await colourOf('ins')];
  await expect(page.getByTestId('difference').locator('> del')).toHaveText('Café');
  expect([right[1] > right[0], wrong[0] > wrong[1]]).toEqual([true, true]);

  await diagramOf(page).press('Shift+ArrowLeft');
  await diagramOf(page).press('Shift+ArrowLeft');
  await expect(captionOf(page)).toHaveText('Fault: b crashes');
  await expect(stateOf(page, 'b')).toHaveText('none: it has crashed');
  await expect(diagramOf(page).locator('.lane-head').nth(1)).toHaveText('bcrash');
  await diagramOf(page).press('Shift+ArrowLeft');
  await expect(captionOf(page)).toHaveText('Fault: A chunk ends at byte 4');
});

/** Longer text may take more lines. */
const tagsIn = (page: Page) =>
  page.evaluate(() =>
    [...document.querySelectorAll('*')]
      .map(({ tagName }) => tagName)
      .join(' ')
      .replace(/( text)+/g, ' text'),
  );

test('app data is only ever text in the page', async ({ page, show }) => {
  async function tagsAtEachEvent(text: string) {
    await show(traceFullOf(text), 'timeline.html#event=12');
    await page.getByLabel('Compare with').selectOption('usual');
    const seen = [];
    for (let position = 1; position <= 14; position++) {
      await page.getByRole('slider').fill(String(position));
      seen.push((await tagsIn(page)).replace(/ (INS|DEL)/g, ''));
    }
    return seen;
  }
  const plain = await tagsAtEachEvent('plain');
  expect(await tagsAtEachEvent(HOSTILE)).toEqual(plain);
  expect(await page.locator('h1').textContent()).toBe(HOSTILE);
  expect(await stateOf(page, `${HOSTILE}2`).textContent()).toBe(HOSTILE);
});

test('app data is only ever text in the picture', async ({ page, show }) => {
  await show(traceFullOf('plain'), 'timeline.svg');
  const plain = await tagsIn(page);
  await show(traceFullOf(`\0\x1b\ud800\uffff${HOSTILE}`), 'timeline.svg');
  expect(await tagsIn(page)).toBe(plain);
  expect(await page.locator('title').textContent()).toBe('\ufffd'.repeat(4) + HOSTILE);
});

test('in the picture a held message waits, a lost one stops short, and long text stays inside', async ({
  page,
  show,
}) => {
  await show(lostEdit(), 'timeline.svg');
  const box = async (selector: string) => (await page.locator(selector).boundingBox())!;
  const [wait, cross, server, band] = await Promise.all(
    ['.wait', '.cross', '.lane-head:has-text("server")', '[data-fault=offline]'].map(box),
  );
  expect(wait.y).toBeLessThan(band.y);
  expect(cross.y).toBeGreaterThan(band.y);
  expect(cross.x).toBeGreaterThan(server.x + server.width);
  await expect(page.locator('.arc.lost .head')).toHaveCount(0);

  await show(traceFullOf('Many wide Words, '.repeat(40)), 'timeline.svg');
  const outside = await page.evaluate(
    () =>
      [...document.querySelectorAll('text')].filter((text) => {
        const { left, right } = text.getBoundingClientRect();
        return left < 0 || right > document.documentElement.getBoundingClientRect().width;
      }).length,
  );
  expect(outside).toBe(0);
});
