import { actions, always, chatWith, invariants, test } from './chat.js';

// app/chat.js and app/markdown.js have four mistakes. Choose one, or "none":
//   stop-goes-on   two-answers   raw-markdown   slow-renderer
const MISTAKE = process.env.MISTAKE ?? 'stop-goes-on';

test.tap('the chat survives what users do in mid-answer', async ({ tap }) => {
  await tap.fuzz({ ...chatWith(MISTAKE), actions, always, invariants });
});

test.tap('a long answer does not block the page', async ({ tap }) => {
  await tap.fuzz({ ...chatWith(MISTAKE, 'Tell me about the weather in detail.'), maxTaskMs: 150 });
});

test.tap('an answer goes on after a reload', async ({ tap }) => {
  // The server has to know of the answer, so a tape will not do.
  await tap.fuzz({
    ...chatWith(MISTAKE),
    live: true,
    actions: { reload: { sameResult: true, run: (page) => page.reload() } },
  });
});

// This one fails with no mistake of ours: useChat takes an answer that ends early for a whole one.
test.tap('half an answer is not shown as ready', async ({ tap }) => {
  await tap.fuzz({
    ...chatWith(MISTAKE),
    faults: ['truncate', 'cut'],
    invariants: { readyMeansWhole: ({ status, messages }) => status !== 'Ready' || messages.join().endsWith('boat.') },
  });
});
