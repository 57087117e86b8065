import type { Page } from '@playwright/test';
import { editorText, expect } from 'playwright-faults';
import { searchInBrowser } from '../designs/browser.js';
import { CORRECT } from '../designs/correct.js';
import { MISTAKEN } from '../designs/mistaken.js';
import { act, test } from '../editors/support.js';
import { startExample } from '../support/example-server.js';

const MISTAKES = [
  'list-socket/resyncWipesEdits',
  'list-socket/throwsOnReconnect',
  'list-sse-log/appliesRetriesAgain',
  'list-poll-log/stopsPollingOnError',
  'list-rollback-fetch/neverRollsBack',
];
const DESIGNS = [
  'list-socket',
  'list-stored',
  'list-sse-log',
  'list-poll-log',
  'list-parallel',
  'list-rollback-fetch',
  'list-gated',
  'list-beacon',
  'deletes-sse',
  'fields-debounced',
] as const;

const editor = (page: Page) => page.getByRole('textbox');

test("the demo's bug is found and shrunk, and the coverage says what is left out", async ({ replicas }) => {
  const server = await startExample('notes');
  const { counterexample, coverage } = await replicas
    .search({
      open: (page, { runId }) => page.goto(`${server.origin}/notes/${runId}`),
      editor,
      faults: { freeze: true },
      seed: 1,
    })
    .finally(() => server.close());
  expect(counterexample?.failure.check).toBe('noDuplicateEdit');
  expect(counterexample!.plan.steps.length).toBeLessThanOrEqual(4);
  expect(coverage.missing.join()).toMatch(/freeze is left out.*compose is left out/);
  await expect(replicas.search({ open() {}, editor, faults: ['freeze'] })).rejects.toThrow('Nothing is left to search');
});

for (const { name, design, checks } of MISTAKEN.filter((each) => MISTAKES.includes(each.name))) {
  test(`${name} is found`, async ({ replicas }) => {
    const { counterexample } = await searchInBrowser(replicas, design, { seed: 1, shrinkBudgetMs: 0 });
    expect(checks).toContain(counterexample?.failure.check);
  });
}

for (const [seed, name] of DESIGNS.entries()) {
  test(`${name} raises no alarm in 10 runs`, async ({ replicas }) => {
    const campaign = { seed, runs: 10, maxSteps: 16, shrinkBudgetMs: 0 };
    expect(await searchInBrowser(replicas, CORRECT[name], campaign)).toMatchObject({ runs: 10, counterexample: null });
  });
}

for (const kind of ['prosemirror', 'lexical', 'codemirror', 'quill', 'slate']) {
  test(`${kind} takes the ready actions`, async ({ replicas, origin }) => {
    const editor = (page: Page) => page.locator('[contenteditable=true]');
    const open = (page: Page, { runId }: { runId: string }) => page.goto(`${origin}/${kind}/${runId}`);
    const group = await replicas.launch({ clients: 2, editor, open });
    const [ann, bob] = group.clients;
    await ann!.act('insert', { token: 'one1', args: { gap: 0 } });
    await ann!.act('paste', { token: 'two2', args: { gap: 0 } });
    await ann!.act('emoji', { token: 'three3', args: { gap: 1, emoji: '😀' } });
    await ann!.act('newLine', { args: { gap: 1 } });
    await ann!.act('deleteRange', { args: { gap: 2, words: 1 } });
    await group.converge();
    expect(await editorText(editor(bob!.page))).toBe('two2 \none1 ');
    await expect(act(editor(bob!.page), 'compose', { gap: 0 })).rejects.toThrow('Firefox has no IME');
  });
}
