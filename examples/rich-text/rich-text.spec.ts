import { test } from 'playwright-faults';

test.replicas('a rich-text document converges', async ({ replicas }) => {
  await replicas.fuzz({
    open: (page, { runId }) => page.goto(`/${runId}`),
    editor: (page) => page.getByRole('textbox'),
  });
});
