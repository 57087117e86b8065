import { expect } from '@playwright/test';
import { test } from '../support/runner.js';

test("types follow a user's fixtures, state, document and arguments", async ({ project }) => {
  project.write({
    'types.ts': `
      import { mergeTests, test as plain } from '@playwright/test';
      import * as fc from 'fast-check';
      import { defineApp, editorText, test, textActions, withFaults } from 'playwright-faults';

      const mine = test.extend<{ user: string }>({ user: 'ann' }).extend<{}, { port: number }>({ port: [1, { scope: 'worker' }] });
      withFaults(mergeTests(mine, plain.extend<{ more: boolean }>({ more: true }))).tap.only('merged', ({ more, user, port }) => [more, user.length, port + 1]);

      const shared = defineApp({
        create: async (page) => ({ url: page.url() }),
        open: (page, { doc }) => page.goto(doc.url),
        read: (page) => page.getByRole('listitem').allTextContents(),
      });

      mine.replicas('inferred', { parts: 2, tag: '@a' }, async ({ replicas, user }) => {
        const group = await replicas.launch(shared);
        const [alice, bob] = group.clients;
        const items: string[] = [...(await alice.read()), ...(await bob.read()), ...(await group.converge()), group.doc.url, user];

        await replicas.fuzz({
          ...shared,
          actions: {
            add: (page, { token, doc }) => page.fill(doc.url, token),
            move: { args: fc.record({ by: fc.nat() }), run: (page, { args }) => page.mouse.wheel(0, args.by) },
          },
          model: { initial: [], apply: (state, step) => (step.action === 'move' ? state.slice(step.args.by) : [...state, step.token]) },
          invariants: { short: (states) => states.every((state) => state.join().length < items.length) },
          server: { read: async ({ doc }) => [doc.url] },
          faults: { resend: false, latency: { maxMs: 200 } },
        });

        const editor = (page: import('@playwright/test').Page) => page.getByRole('textbox');
        const { insert, undo } = textActions(editor);
        await replicas.search({ open: () => {}, read: (page) => editorText(editor(page)), actions: { insert, undo }, faults: ['hold'] });
        await replicas.fuzz({ open: () => {}, editor, actions: { ...textActions(editor), own: (page) => page.click('b') } });

        await replicas.fuzz({ open: () => {}, editor, invariants: { short: (texts) => texts.every((text) => text.length < 9) } });
        await replicas.fuzz({
          open: () => {},
          read: (page) => page.getByRole('row').count(),
          server: { read: () => 1 },
          invariants: { annotated: (counts: number[]) => counts.length > 0, inferred: (counts) => counts[0].toFixed() },
        });

        // @ts-expect-error there is no such fault
        await replicas.fuzz({ ...shared, faults: ['ofline'] });
        // @ts-expect-error the model's state is not what read gives
        await replicas.fuzz({ ...shared, model: { initial: 0, apply: (state) => state } });
        // @ts-expect-error the arguments are numbers
        await replicas.fuzz({ ...shared, actions: { set: { args: fc.nat(), run: (page, { args }) => page.fill('a', args) } } });
      });`,
  });
  expect(await project.typeCheck()).toEqual({ code: 0, output: '' });
});
