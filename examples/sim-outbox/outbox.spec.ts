import { expect, test } from 'playwright-faults';
import { NotesClient } from './client.js';
import { notesServer } from './server.js';

test.sim('no note is lost or doubled', async ({ sim }) => {
  await sim.replicas.fuzz({
    serve: ({ storage }) => notesServer(storage),
    open: ({ origin }) => new NotesClient(origin),
    read: (client) => client.texts,
    actions: { add: (client, { token }) => client.add(token) },
    durable: true,
  });
});

test('a server that takes a repeated request for a new one doubles a note', async ({ sim }) => {
  const { counterexample } = await sim.replicas.search({
    serve: ({ storage }) => notesServer(storage, { skipsRepeats: false }),
    open: ({ origin }) => new NotesClient(origin),
    read: (client) => client.texts,
    actions: { add: (client, { token }) => client.add(token) },
  });
  expect(counterexample?.failure.check).toBe('noDuplicateEdit');
  // One note, and the faults that make it go twice.
  expect(counterexample?.plan.steps.length).toBeLessThanOrEqual(3);
});
