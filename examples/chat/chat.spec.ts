import { expect } from 'playwright-faults';
import { ask, shown, test } from './chat.js';

// app/events.js and app/chat.js have three mistakes. Choose one, or "none":
//   decode-each-chunk   one-event-per-chunk   spin-for-ever
const MISTAKE = process.env.MISTAKE ?? 'decode-each-chunk';

test.beforeEach(({ page }) => page.goto(`/?mistake=${MISTAKE}`));

test.tap('the answer is the same however the network splits it', async ({ page, tap }) => {
  // With no tape, the first run is recorded from the real server.
  await tap.fuzz({ url: '**/api/chat', page, run: ask, read: shown, faults: ['rechunk', 'lineEndings'] });
});

test.tap('a broken stream does not leave the user waiting', async ({ page, tap }) => {
  await tap.fuzz({
    url: '**/api/chat',
    page,
    run: ask,
    read: shown,
    faults: ['cut', 'truncate', 'rateLimit'],
    invariants: { stopsThinking: ({ status }) => status !== 'Thinking…' },
  });
});

test('the first words show before the stream has ended', async ({ page, tap }, testInfo) => {
  const tape = testInfo.outputPath('answer.tape.jsonl');
  const recording = await tap.record(page, { url: '**/api/chat' });
  await ask(page);
  await recording.save(tape);

  const replay = await tap.replay(page, tape, { speed: 'manual' });
  await ask(page);
  await replay.next(2);
  await expect(page.getByRole('log')).toContainText('Café');
  await expect(page.getByRole('status')).toHaveText('Thinking…');
});
