import type { Page } from '@playwright/test';
import { editorText, expect } from 'playwright-faults';
import { act, beforeNextInput, test } from './support.js';

const editor = (page: Page) => page.locator('main');

test('Monaco takes every action, and is read whole, also beyond the screen', async ({ replicas, origin }) => {
  const group = await replicas.launch({
    clients: 2,
    editor,
    open: (page, { runId }) => page.goto(`${origin}/monaco/${runId}`),
  });
  const [ann, bob] = group.clients;
  const lines = `${'\ta line\n'.repeat(40)}${'wrapped '.repeat(60)}`;
  await act(editor(ann!.page), 'paste', { gap: 0 }, lines);
  expect(await group.converge()).toBe(`${lines} `);
  await bob!.act('insert', { token: 'one1', args: { gap: 0 } });
  await bob!.act('emoji', { token: 'two2', args: { gap: 1, emoji: '👩‍💻' } });
  await bob!.act('newLine', { args: { gap: 1 } });
  expect(await group.converge()).toBe(`one1 \n👩‍💻two2 ${lines} `);
  await ann!.act('deleteRange', { args: { gap: 1, words: 2 } });
  expect(await group.converge()).toBe(`one1 ${lines} `);
  await ann!.act('undo');
  expect(await group.converge()).toContain('two2');
  await ann!.act('redo');
  expect(await group.converge()).toBe(await bob!.page.evaluate('editor.text()'));
});

test('on Monaco, input waits, and never lands inside a word @chromium', async ({ replicas, origin }) => {
  const open = (page: Page) => page.goto(`${origin}/monaco/${crypto.randomUUID()}`);
  const { page } = (await replicas.launch({ clients: 1, editor, open })).clients[0]!;
  const monaco = page.getByRole('textbox');
  await act(monaco, 'compose', { gap: 0 }, 'one');
  await act(monaco, 'insert', { gap: 0 }, 'two');
  beforeNextInput(page, () => page.evaluate('editor.moveCaret()'));
  await act(monaco, 'newLine', { gap: 0 });
  await page.evaluate('editor.setEnabled(false); setTimeout(editor.setEnabled, 150, true)');
  await act(monaco, 'insert', { gap: 0 }, 'four');
  expect(await editorText(monaco)).toBe('four \ntwo 日one ');

  expect(await page.evaluate('self.MonacoEnvironment')).toBeUndefined();
  await page.evaluate('delete window.monaco');
  await expect(editorText(monaco)).rejects.toThrow('`window.monaco` does not know it');
});
