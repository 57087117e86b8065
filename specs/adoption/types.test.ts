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
          ignore: ({ check, actions, faults }) => check === 'noLostEdit' && actions.includes('move') && faults.includes('reload'),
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

        await replicas.fuzz({
          open: () => {},
          read: async (page) => (await page.getByRole('row').allTextContents()).map((title, id) => ({ id, title })),
          refresh: (page, { client }) => page.click(client.toFixed()),
          actions: {
            rename: {
              targets: (cards) => cards.filter(({ title }) => title.length > 0),
              run: (page, { target, token }) => page.fill(target.title, token),
              removes: 'anywhere',
              refusable: true,
            },
            move: {
              args: fc.nat(),
              targets: (cards) => cards.map(({ id }) => id),
              run: (page, { target, args }) => page.mouse.wheel(target, args),
            },
          },
          model: { initial: [], apply: (cards, { target }) => cards.filter(({ id }) => id !== target) },
          always: {
            inferred: (cards, previous) => cards.length >= (previous?.length ?? 0) && cards.every(({ id }) => id.toFixed()),
            annotated: (cards: { id: number }[]) => cards.length < 9,
          },
          checks: { noFlicker: true, noRevivedEdit: false, noConnectionLeak: false },
          lastWriteWins: true,
        });
        await replicas.fuzz({ open: () => {}, editor, always: { short: (text) => text.trim().length < 9 } });

        // @ts-expect-error the state is a list of strings
        await replicas.fuzz({ ...shared, actions: { pick: { targets: (items) => items.cards, run() {} } } });
        // @ts-expect-error there may be no state before
        await replicas.fuzz({ ...shared, always: { grows: (items, previous) => items.length >= previous.length } });
        // @ts-expect-error there is no such way to remove
        await replicas.fuzz({ ...shared, actions: { undo: { removes: 'all', run() {} } } });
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
