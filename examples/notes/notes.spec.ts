import { test } from 'playwright-faults';

test.replicas('notes converge', async ({ replicas }) => {
  await replicas.fuzz({
    open: (page, { runId }) => page.goto(`/notes/${runId}`),
    editor: (page) => page.getByRole('textbox'),
  });
});
