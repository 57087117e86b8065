// The ready actions on real editors with their Yjs bindings. PROOF_SHARE=0.1 does a tenth of the runs.
import type { Page } from '@playwright/test';
import { test, textActions } from 'playwright-faults';
import { serveEditors } from '../editors/server.js';
import { startRichText } from '../support/vite-example.js';
import { gate } from './gate.js';
import { shareOf } from './share.js';

const RUNS = shareOf(50);
const MAX_STEPS = 16;

/** Each goes without the actions that docs/editors.md lists under its known bugs. */
const EDITORS: Record<string, string[]> = {
  quill: ['compose'],
  tiptap: [],
  slate: [],
  monaco: [],
  prosemirror: [],
  codemirror: [],
  lexical: ['emoji', 'undo', 'redo'],
  'rich-text': [],
};

const editor = (page: Page) => page.locator('[contenteditable=true], .monaco-editor[data-uri]');

test.describe.configure({ mode: 'parallel' });

for (const [name, leftOut] of Object.entries(EDITORS)) {
  test(`no false alarm on ${name}`, async ({ replicas }) => {
    const [server, path] = name === 'rich-text' ? [await startRichText(), ''] : [await serveEditors(), `${name}/`];
    const { runs, actions, counterexample } = await replicas
      .search({
        open: (page, { runId }) => page.goto(`${server.origin}/${path}${runId}`),
        editor,
        actions: Object.fromEntries(Object.entries(textActions(editor)).filter(([each]) => !leftOut.includes(each))),
        seed: 1,
        runs: RUNS,
        maxSteps: MAX_STEPS,
        shrinkBudgetMs: 30_000,
      })
      .finally(() => server.close());
    if (counterexample) console.log(counterexample.failure, JSON.stringify(counterexample.plan.steps));
    await gate({
      name: `Alarms on ${name}`,
      target: `none in ${RUNS} runs`,
      measured: `${counterexample ? counterexample.failure.message : 'none'} in ${runs} runs with ${actions} actions`,
      passed: !counterexample && actions > 0,
    });
  });
}
