import { test } from 'playwright-faults';

test.replicas('notes converge', async ({ replicas }) => {
  await replicas.fuzz({
    open: (page, { runId }) => page.goto(`/notes/${runId}`),
    editor: (page) => page.getByRole('textbox'),
    graceMs: 300, // this server answers at once; the default is 3,000
  });
});
