// Mistakes that need a rare order of steps, which the first plans of every campaign have.
import { expect, test } from '@playwright/test';
import { Client, Posting } from './support/client.js';
import { ADD, type Op } from './support/data.js';
import { search } from './support/memory.js';
import { Server, type Snapshot } from './support/server.js';

class ResendsAsOne extends Client {
  override resend() {
    this.socket!.send(JSON.stringify(this.outbox));
  }
}

/** A batch goes by its first op, which may have arrived alone. */
class TakesBatches extends Server {
  override receive(ops: Op | Op[]) {
    const batch = [ops].flat();
    if (batch[0] && this.isNew(batch[0])) for (const op of batch) super.receive(op);
  }
}

class MuteWhileCatchingUp extends Client {
  isCaughtUp = true;
  override onOpen() {
    super.onOpen();
    this.isCaughtUp = this.connections === 1;
  }
  override onSnapshot(snapshot: Snapshot) {
    super.onSnapshot(snapshot);
    this.isCaughtUp = true;
  }
  override send(op: Op) {
    if (this.isCaughtUp) super.send(op);
  }
}

const MISTAKES = [
  [
    'an edit behind one that got no answer',
    { Client: ResendsAsOne, Server: TakesBatches },
    ['hold', 'action', 'offline', 'action'],
  ],
  ['an edit between connecting and catching up', { Client: MuteWhileCatchingUp }, ['hold', 'offline', 'action']],
] as const;

for (const [what, app, kinds] of MISTAKES) {
  test(`the first plans make ${what}`, async () => {
    const { check, plan } = await search({ ...app, maxSteps: 300 }, { runs: 2, shrinks: true });
    expect(check).toBe('convergence');
    expect(plan.steps.map(({ kind }: any) => kind)).toEqual(kinds);
  });
}

test('the first plans repeat the write of each action, and say which of those nothing checks', async () => {
  class CountsRepeats extends Server {
    override isNew = (op: Op) => op.action === 'like' || super.isNew(op);
  }
  const actions = { add: ADD, like: { apply: (items: string[]) => [...items, 'liked'] } };
  const apply = (items: string[], { action, token }: any) => [...items, action === 'like' ? 'liked' : token];
  const app = { actions, Client: Posting, Server: CountsRepeats, maxSteps: 300 };
  for (const seed of [1, 2, 3])
    expect((await search({ ...app, model: { initial: [], apply } }, { runs: 2, seed })).check).toBe('model');
  expect((await search(app)).coverage.lines).toContain(
    'Not checked for loss or doubling, for lack of a token or a `model`: like',
  );
});
