import type { Page } from '@playwright/test';
import { test } from 'playwright-faults';
import { type Cell, clickCell, openNotebook, readCells, server, writeNotebook } from './jupyter.js';

const targets = (cells: Cell[]) => cells.map(({ id }) => id);

const shortcut = (...keys: string[]) => ({
  targets,
  async run(page: Page, { target }: { target: string }) {
    await clickCell(page, target, '.jp-InputPrompt');
    for (const key of keys) await page.keyboard.press(key);
  },
});

async function type(page: Page, { target, token }: { target: string; token: string }) {
  await clickCell(page, target, '.cm-content');
  await page.keyboard.press('ControlOrMeta+End');
  await page.keyboard.insertText(` ${token}`);
}

test.replicas('a shared notebook loses nothing', async ({ replicas }) => {
  await replicas.fuzz({
    clients: 2,
    server,
    setup: writeNotebook,
    open: openNotebook,
    read: readCells,
    actions: {
      type: { targets, run: type, weight: 3 },
      addCell: shortcut('b'),
      moveDown: shortcut('ControlOrMeta+Shift+ArrowDown'),
      deleteCell: { ...shortcut('d', 'd'), removes: true },
    },
    maxFindings: 3,
  });
});
