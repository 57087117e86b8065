import { editorText, expect, textActions } from 'playwright-faults';
import { act, beforeNextInput, test } from './support.js';

const PLAIN_EDITORS = {
  input: '<input placeholder=Hint>',
  textarea: '<textarea placeholder=Hint></textarea>',
  contenteditable: '<div contenteditable></div>',
};

test('every action works in a plain editor: in a page, two frames deep, and in a shadow root', async ({ page }) => {
  const framed = (html: string) =>
    `<iframe srcdoc="${html.replaceAll('&', '&amp;').replaceAll('"', '&quot;')}"></iframe>`;
  for (const [kind, html] of Object.entries(PLAIN_EDITORS)) {
    await page.setContent(`<main>${html}</main>${framed(framed(html))}<aside></aside>`);
    await page.locator('aside').evaluate((host, html) => (host.attachShadow({ mode: 'open' }).innerHTML = html), html);
    const deep = page.frameLocator('iframe').frameLocator('iframe').locator('body > *');
    // rich.spec.ts has rich editors in a page and in a frame.
    for (const editor of {
      input: [page.locator('main > *')],
      textarea: [deep],
      contenteditable: [deep, page.locator('aside > *')],
    }[kind]) {
      expect(await editorText(editor)).toBe('');
      await act(editor, 'insert', { gap: 5 }, 'one');
      await act(editor, 'paste', { gap: 0 }, 'two');
      await act(editor, 'emoji', { gap: 2, emoji: '😀' }, 'three');
      await act(editor, 'compose', { gap: 1 }, 'four');
      await act(editor, 'deleteRange', { gap: 2, words: 1 });
      expect(await editorText(editor), `${kind} at ${String(editor)}`).toBe('two 日four 😀three ');
      await act(editor, 'undo');
      expect(await editorText(editor)).toContain('one');
      await act(editor, 'redo');
      expect(await editorText(editor)).toBe('two 日four 😀three ');
      expect(await textActions(() => editor).newLine.when(page)).toBe(kind !== 'input');
      if (kind === 'input') continue;
      await act(editor, 'newLine', { gap: 1 });
      expect(await editorText(editor)).toBe('two \n日four 😀three ');
    }
  }
});

test('editorText gives a line per block, and only the document', async ({ page }) => {
  const caret = '<span contenteditable="false">\u2060<b style="display: block">Ann</b>\u2060</span>';
  const cases = {
    '<h1>a</h1>\n  <ul><li><p>b</p></li><li>c<ul><li>d</li></ul></li></ul>': 'a\nb\nc\nd',
    '<p>a<br>b<br></p><p><br></p><p></p><p>c<br><br></p>': 'a\nb\n\n\nc\n',
    '<pre>a\n\nb\n<br></pre>': 'a\n\nb\n',
    '<table><tr><td>a</td><td>b</td></tr></table>': 'a\nb',
    [`<p>o<b>n${caret}e</b>${caret}<img><br></p><p>${caret}<br></p>`]: 'one\n',
    '<p>a&nbsp; b\u200b\ufeff</p>': 'a  b',
    '<p>a<span aria-hidden="true">Hint</span><span hidden>x</span><style>p {}</style></p>': 'a',
    '<figure contenteditable="false">Menu<figcaption contenteditable>a</figcaption></figure><p>b</p>': 'a\nb',
  };
  await page.setContent('<div id="editor" contenteditable></div>');
  const editor = page.locator('#editor');
  for (const [html, text] of Object.entries(cases)) {
    await editor.evaluate((element, html) => (element.innerHTML = html), html);
    expect(await editorText(editor), html).toBe(text);
  }
});

test('an editor is waited for, even in a frame that is not there yet, and two are refused', async ({ page }) => {
  const text = editorText(page.frameLocator('iframe').getByRole('textbox'));
  await page.evaluate(() => (document.body.innerHTML = '<iframe srcdoc="<input value=late>"></iframe><input><input>'));
  expect(await text).toBe('late');
  await expect(editorText(page.getByRole('textbox'))).rejects.toThrow('strict mode violation');
});

test('input that would miss its place is kept from the app, and sent again', async ({ page }) => {
  await page.setContent('<textarea>one two </textarea><input>');
  const editor = page.locator('textarea');
  const inEditor = (script: (field: HTMLTextAreaElement) => unknown) => () => editor.evaluate(script);

  beforeNextInput(
    page,
    inEditor((field) => field.setSelectionRange(1, 1)),
  );
  await act(editor, 'insert', { gap: 1 }, 'three');
  beforeNextInput(
    page,
    inEditor((field) => field.select()),
  );
  await act(editor, 'insert', { gap: 0 }, 'four');
  beforeNextInput(page, () => page.locator('input').focus());
  await act(editor, 'insert', { gap: 0 }, 'five');
  beforeNextInput(
    page,
    inEditor((field) => field.setSelectionRange(2, 7)),
  );
  await act(editor, 'deleteRange', { gap: 2, words: 1 });
  for (const property of ['disabled', 'readOnly']) {
    const disableBriefly = (field, property) => {
      field[property] = true;
      setTimeout(() => (field[property] = false), 100);
    };
    beforeNextInput(page, () => editor.evaluate(disableBriefly, property));
    await act(editor, 'insert', { gap: 0 }, property);
  }
  // This listener is older than the guard's, so it runs first.
  await editor.evaluate((field: HTMLTextAreaElement) =>
    addEventListener('compositionstart', () => field.setSelectionRange(2, 2), true),
  );
  await act(editor, 'compose', { gap: 1 }, 'six');

  await expect(editor).toHaveValue('readOnly 日six disabled five four three two ');
  await expect(page.locator('input')).toHaveValue('');
});

test('an editor that cannot take input says why', async ({ page }) => {
  await page.setContent('<textarea inert></textarea><input type="email"><p>Text</p>');
  const insertInto = (selector: string) => act(page.locator(selector), 'insert', { gap: 0 }, 'one');
  await expect(insertInto('textarea')).rejects.toThrow('does not keep the focus');
  await expect(insertInto('input')).rejects.toThrow('type "email" has no caret');
  page.setDefaultTimeout(200);
  await expect(insertInto('p')).rejects.toThrow('is no text editor');
});

test('input that the guard could not see is not typed twice', async ({ page }) => {
  await page.setContent('<textarea></textarea>');
  await page.evaluate(() => addEventListener('beforeinput', (event) => event.stopImmediatePropagation(), true));
  await expect(act(page.locator('textarea'), 'insert', { gap: 0 }, 'one')).rejects.toThrow('not seen to get the input');
  await expect(page.locator('textarea')).toHaveValue('one ');
});

test('an app that saves when a key comes up sees every action, once', async ({ page }) => {
  await page.setContent('<textarea onkeyup="(window.saved ??= []).push(value)"></textarea>');
  const editor = page.locator('textarea');
  for (const name of ['insert', 'paste', 'compose', 'newLine']) await act(editor, name, { gap: 0 }, name[0]);
  expect(await page.evaluate('saved')).toEqual(['i ', 'p i ', '日c p i ', '\n日c p i ']);
});
