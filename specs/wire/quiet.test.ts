import { expect, test } from '@playwright/test';
import { REAL_CLOCK } from '../../src/base/clock.js';
import { Link } from '../../src/wire/link.js';
import { Activity, untilQuiet } from '../../src/wire/quiet.js';

test('a message to the server keeps a link busy until any client hears from it', () => {
  const [sender, other] = [new Activity(REAL_CLOCK), new Activity(REAL_CLOCK)];
  other.noteHeard();
  const before = performance.now();
  sender.noteTold();
  expect(sender.busyUntil(other.heardAt)).toBeGreaterThan(before);
  other.noteHeard();
  expect(sender.busyUntil(other.heardAt)).toBe(0);
});

test('links are not quiet while a connection is being made', async () => {
  const activity = new Activity(REAL_CLOCK);
  const order: string[] = [];
  const connecting = activity.connecting(new Promise((resolve) => setTimeout(resolve, 20)));
  void connecting.then(() => order.push('connected'));
  await untilQuiet(REAL_CLOCK, [{ link: new Link(REAL_CLOCK), awaited: new Map(), activity }], 1, 5000);
  expect(order).toEqual(['connected']);
});
