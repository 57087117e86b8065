import type { Frame, Page } from '@playwright/test';
import { editorText, expect } from 'playwright-faults';
import { act, beforeNextInput, test } from './support.js';

const ownText = (where: Page | Frame) => where.evaluate('editor.text()');
const poll = (read: () => unknown) => expect.poll(read, { intervals: [20] });

for (const kind of ['prosemirror', 'lexical', 'codemirror']) {
  test(`${kind}: every action, in a page and in a frame, beside a remote caret`, async ({ page, context, origin }) => {
    const url = `${origin}/${kind}/${crypto.randomUUID()}`;
    const other = await context.newPage();
    await Promise.all([page.goto(url), other.setContent(`<iframe src="${url}" width="800" height="400"></iframe>`)]);
    const alice = page.locator('main > [contenteditable], .cm-content');
    // A locator for what holds the editor will do.
    const bob = other.frameLocator('iframe').locator('main');
    async function expectText(text: string) {
      for (const editor of [alice, bob]) await poll(() => editorText(editor)).toBe(text);
      expect([await ownText(page), await ownText(other.frames()[1])]).toEqual([text, text]);
    }

    await expect(bob).toContainText('Write here');
    await expectText('');
    await act(alice, 'insert', { gap: 0 }, 'one');
    await expectText('one ');
    await act(bob, 'insert', { gap: 0 }, 'two');
    await expectText('two one ');
    await act(alice, 'paste', { gap: 2 }, 'three');
    await expectText('two one three ');
    await expect(bob).toContainText('Visitor');
    await act(bob, 'emoji', { gap: 1, emoji: '👩‍💻' }, 'four');
    await expectText('two 👩‍💻four one three ');
    await act(alice, 'newLine', { gap: 2 });
    await expectText('two 👩‍💻four \none three ');
    await act(bob, 'newLine', { gap: 5 });
    await expectText('two 👩‍💻four \none three \n');
    await act(alice, 'compose', { gap: 6 }, 'five');
    await expectText('two 👩‍💻four \none three \n日five ');
    await act(bob, 'compose', { gap: 4 }, 'six');
    await expectText('two 👩‍💻four \none 日six three \n日five ');
    await act(bob, 'paste', { gap: 0 }, 'seven');
    await expectText('seven two 👩‍💻four \none 日six three \n日five ');
    // Yjs undoes edits that are less than 500 ms apart as one.
    await page.waitForTimeout(600);
    await act(alice, 'deleteRange', { gap: 2, words: 3 });
    await expectText('seven two 日six three \n日five ');
    await act(alice, 'undo');
    await poll(() => editorText(bob)).toContain('four');
    await act(alice, 'redo');
    await expectText('seven two 日six three \n日five ');
  });

  test(`${kind}: input waits for the editor, and never lands inside a word`, async ({ page, context, origin }) => {
    const url = `${origin}/${kind}/${crypto.randomUUID()}`;
    const other = await context.newPage();
    await Promise.all([page.goto(url), other.goto(url)]);
    const [alice, bob] = [page.locator('main'), other.locator('main')];
    await act(alice, 'insert', { gap: 0 }, 'one two');
    await poll(() => editorText(bob)).toBe('one two ');

    beforeNextInput(page, async () => {
      await act(bob, 'insert', { gap: 0 }, 'remote');
      await poll(() => editorText(alice)).toContain('remote');
    });
    await act(alice, 'insert', { gap: 1 }, 'three');
    expect(
      String(await ownText(page))
        .split(' ')
        .sort(),
    ).toEqual(['', 'one', 'remote', 'three', 'two']);

    // What a binding that keeps the caret's offset does on a remote edit.
    const moveIntoWord = () => page.evaluate(() => getSelection()!.modify('move', 'forward', 'character'));
    const text = await editorText(alice);
    beforeNextInput(page, moveIntoWord);
    await act(alice, 'insert', { gap: 0 }, 'four');
    beforeNextInput(page, moveIntoWord);
    await act(alice, 'newLine', { gap: 1 });
    expect(await ownText(page)).toBe(`four \n${text}`);

    const disableBriefly = () => page.evaluate('editor.setEnabled(false); setTimeout(editor.setEnabled, 150, true)');
    await disableBriefly();
    await act(alice, 'paste', { gap: 0 }, 'five');
    beforeNextInput(page, disableBriefly);
    await act(alice, 'insert', { gap: 0 }, 'six');
    expect(await ownText(page)).toBe(`six five four \n${text}`);

    await page.evaluate('editor.setEnabled(false)');
    expect(await editorText(alice)).toBe(`six five four \n${text}`);
    page.setDefaultTimeout(200);
    await expect(act(alice, 'insert', { gap: 0 }, 'never')).rejects.toThrow('stayed disabled or read-only');
  });
}

test('an editor that draws only part of its document is refused, not misread', async ({ page, origin }) => {
  const editor = page.getByRole('textbox');
  const lines = (count: number) => 'line\n'.repeat(count);
  await page.goto(`${origin}/codemirror/${crypto.randomUUID()}`);
  await act(editor, 'paste', { gap: 0 }, lines(50));
  await poll(() => editorText(editor).catch(String)).toBe(`${lines(50)} `);
  await act(editor, 'paste', { gap: 0 }, lines(500));
  await poll(() => editorText(editor).catch(String)).toContain('draws only the part of its document');

  await page.goto(`${origin}/codemirror/${crypto.randomUUID()}`);
  await act(editor, 'paste', { gap: 0 }, 'word '.repeat(3000));
  await poll(() => editorText(editor).catch(String)).toContain('draws only the part of its document');
});

test('`emoji` shows that Lexical splits a surrogate pair', async ({ page, context, origin }) => {
  const url = `${origin}/lexical/${crypto.randomUUID()}`;
  const other = await context.newPage();
  await Promise.all([page.goto(url), other.goto(url)]);
  const editor = page.locator('[contenteditable]');
  await act(editor, 'emoji', { gap: 0, emoji: '😀' }, 'one');
  await act(editor, 'emoji', { gap: 0, emoji: '😎' }, 'two');
  await poll(() => ownText(page)).toBe('😎two 😀one ');
  await poll(() => ownText(other)).toMatch(/\uFFFD.*two /);
});
