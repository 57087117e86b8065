import type { Page } from '@playwright/test';
import { test, textActions } from 'playwright-faults';
import { RICH_EDITORS, serveEditors } from '../editors/server.js';
import { startRichText } from '../support/vite-example.js';
import { gate } from './gate.js';

const RUNS = 9;

const editor = (page: Page) => page.locator('[contenteditable=true]');
const allActions = textActions(editor);
// Lexical's Yjs binding really diverges on `emoji` and on `undo`: see docs/editors.md.
const { insert, paste, compose, newLine, deleteRange } = allActions;

const apps = [
  ...RICH_EDITORS.map((kind) => ({ name: kind, start: serveEditors, path: `/${kind}/` })),
  { name: 'examples/rich-text', start: startRichText, path: '/' },
];

for (const { name, start, path } of apps) {
  test(`a default campaign on ${name} raises no false alarm`, async ({ replicas }) => {
    const server = await start();
    const { runs, actions, counterexample } = await replicas
      .search({
        open: (page, { runId }) => page.goto(`${server.origin}${path}${runId}`),
        editor,
        actions: name === 'lexical' ? { insert, paste, compose, newLine, deleteRange } : allActions,
        seed: 1,
        runs: RUNS,
        shrinkBudgetMs: 20_000,
      })
      .finally(() => server.close());
    if (counterexample) console.log(JSON.stringify(counterexample));
    await gate({
      name: `Alarms on ${name}`,
      target: 'none',
      measured: `${counterexample ? counterexample.failure.message : 'none'} in ${runs} runs with ${actions} actions`,
      passed: !counterexample && actions > 0,
    });
  });
}
