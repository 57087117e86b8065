// What a trace shows of a message that is too long to keep.
import { expect, test } from '@playwright/test';
import { REAL_CLOCK } from '../../src/base/clock.js';
import { History } from '../../src/replicas/history/history.js';
import { nothingLearned } from '../../src/replicas/history/learned.js';
import { traceOf } from '../../src/replicas/history/trace.js';
import { forgetSecrets, learnSecrets } from '../../src/secrets/known.js';
import { REDACTED, redactLines } from '../../src/secrets/redact.js';

function previewOf(body: Buffer): string {
  const history = new History(REAL_CLOCK, 'run', { learned: nothingLearned(), durable: false, lastWriteWins: false });
  const observer = history.observerFor('client0', () => {});
  const connection = { endpoint: 'WebSocket /room', kill() {} };
  observer.began(connection, { kind: 'socket', url: new URL('ws://localhost/room'), isOwn: true });
  observer.sent(connection, 'up', { label: 'message', body });
  return JSON.parse(redactLines(traceOf(history)).trimEnd().split('\n').at(-1)!).data;
}

test.afterEach(() => forgetSecrets());

for (const [kind, first] of Object.entries({ text: 0x20, binary: 0xff })) {
  test(`a secret that the cut of a ${kind} message falls in is masked`, () => {
    learnSecrets(['correct-horse-battery-staple']);
    const body = Buffer.from(`${' '.repeat(1975)}correct-horse-battery-staple`).fill(first, 0, 1);
    expect(previewOf(body).slice(1).trim()).toBe(`${REDACTED}…`);
  });
}

test('text is cut between two characters, so that its secrets are still found', () => {
  learnSecrets(['grüne-wiese-im-mai']);
  const preview = previewOf(Buffer.from(`grüne-wiese-im-mai  ${'é'.repeat(1000)}`));
  expect(preview.replace(/é+/, 'é')).toBe(`${REDACTED}  é…`);
});
