import { editorText, expect, formatAction, textActions } from 'playwright-faults';
import { test } from './support.js';

test('formatAction selects whole words, for a key and for a function', async ({ page }) => {
  await page.setContent('<div contenteditable>one two three four</div>');
  const editor = () => page.locator('div');
  const format = (apply: any, args: object) => formatAction(editor, apply).run(page, { args } as any);
  await format('ControlOrMeta+b', { gap: 1, words: 2 });
  await format(() => page.evaluate("document.execCommand('italic')"), { gap: 3, words: 3 });
  expect(await editor().innerHTML()).toBe('one <b>two three </b><i>four</i>');
  expect(() => formatAction(editor, undefined as any)).toThrow('must be a key or a function');
});

for (const kind of ['quill', 'tiptap', 'slate']) {
  test(`formatAction makes its words bold in ${kind}, right after typing`, async ({ replicas, origin }) => {
    const editor = (page: any) => page.locator('[contenteditable=true]');
    const { clients } = await replicas.launch({
      clients: 1,
      open: (page, { runId }) => page.goto(`${origin}/${kind}/${runId}`),
      editor,
      actions: { insert: textActions(editor).insert, bold: formatAction(editor, 'ControlOrMeta+b') },
    });
    await clients[0]!.act('insert', { token: 'one two three four', args: { gap: 0 } });
    await clients[0]!.act('bold', { args: { gap: 1, words: 2 } });
    await expect(editor(clients[0]!.page).locator('strong')).toHaveText('two three');
  });
}

const LATER = {
  'two timers': '(take) => setTimeout(() => setTimeout(take, 100))',
  'a frame': 'requestAnimationFrame',
};
for (const [name, later] of Object.entries(LATER)) {
  test(`an action waits for an editor that takes its selection after ${name}`, async ({ replicas }) => {
    const html = `<div contenteditable>one two three</div><script>
      const [host, later] = [document.querySelector('div'), ${later}];
      let caret = 0;
      document.onselectionchange = () => later(() => (caret = getSelection().anchorOffset));
      host.onpaste = (event) => {
        event.preventDefault();
        host.firstChild.insertData(caret, event.clipboardData.getData('text/plain'));
      };
    </script>`;
    const editor = (page: any) => page.locator('div');
    const open = (page: any) => page.goto(`data:text/html,${encodeURIComponent(html)}`);
    const [ann] = (await replicas.launch({ clients: 1, editor, open })).clients;
    await ann!.act('paste', { token: 'new1', args: { gap: 2 } });
    expect(await editorText(editor(ann!.page))).toBe('one two new1 three');
  });
}
