import { expect, test } from 'playwright-faults';

const SOURCE = `http://127.0.0.1:${Number(process.env.PORT ?? 4340) + 1}`;

test('the renderer shows what the source is told', async ({ context, page: renderer, tap }) => {
  const source = await context.newPage();
  await Promise.all([source.goto(SOURCE), renderer.goto('/')]);
  await tap.mirror(source, renderer, {
    endpoints: [{ from: '**/backend/conversation/*', to: '**/api/chat' }],
    tags: { prompt: source.getByLabel('Message'), send: source.getByRole('button', { name: 'Send' }) },
  });

  await source.getByLabel('Message').fill('What is a chunk?');
  await source.getByRole('button', { name: 'Send' }).click();

  await expect(renderer.getByRole('article')).toContainText('You asked: What is a chunk?');
  await expect(renderer.getByRole('strong')).toHaveText('in pieces');
  await expect(renderer.getByRole('status')).toHaveText('Done');
});
