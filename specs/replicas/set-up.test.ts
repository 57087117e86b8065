import { expect, test } from '@playwright/test';
import { SetupError } from '../../src/base/errors.js';
import { resolveOptions } from '../../src/replicas/options.js';
import { add } from '../support/plans.js';
import type { Client } from './support/client.js';
import { rehearse, replay, run } from './support/memory.js';

test('a bad option is named, with the nearest good one', () => {
  const run = () => {};
  const refuses = (options: object, message: string) =>
    expect(() => resolveOptions({ open: run, read: run, actions: { run }, clients: 2, ...options })).toThrow(message);
  refuses({ gracems: 1 }, 'replicas has no option "gracems". Did you mean "graceMs"?');
  refuses({ faults: ['ofline'] }, 'replicas.faults[0] cannot be "ofline". Did you mean "offline"?');
  refuses({ faults: { latency: { max: 5 } } }, 'replicas.faults.latency has no option "max". Did you mean "maxMs"?');
  refuses({ clients: [{ storageStat: 'a' }] }, 'has no option "storageStat". Did you mean "storageState"?');
  refuses({ clients: 9 }, 'replicas.clients must be a whole number from 1 to 8, but is 9.');
  refuses({ actions: { add: { args: [1], run } } }, 'replicas.actions.add.args must be a fast-check arbitrary');
  refuses({ actions: { add: { removes: 'all', run } } }, 'removes must be true, false or "anywhere"');
  refuses({ checks: { noFlickr: true } }, 'Did you mean "noFlicker"?');
  refuses({ read: undefined }, 'replicas needs the option "read", or "editor"');
  refuses({ faults: ['serverRestart'] }, 'needs "server.command" or "server.restart"');
  refuses({ server: { command: 'node server.js' } }, 'replicas.server needs the option "url"');
  refuses({ server: { command: 'node server.js', url: 'localhost:3000' } }, 'must be an http or https URL');
  refuses({ server: { command: 'node server.js', url: 'http://localhost', restart() {} } }, 'needs no "restart"');
  refuses({ readOnly: [0, 1] }, 'names every client');
});

test('an action that hangs is named within a bounded time', async () => {
  await expect(rehearse({ actions: { stuck: { run: () => new Promise(() => {}) } } })).rejects.toThrow(
    'The action "stuck" on client 0 did not finish within',
  );
});

test('an unstable read and idle actions are mistakes in the set-up', async () => {
  await expect(rehearse({ read: () => performance.now() })).rejects.toThrow('`read` is unstable: on client 0');
  await expect(rehearse({ actions: { idle: { run() {} } } })).rejects.toThrow('vacuous: the actions do nothing');
  await expect(rehearse({ actions: { never: { when: () => false } } })).rejects.toThrow('vacuous: no action ever ran');
});

test('a limit of ours that `read` meets makes the run inconclusive', async () => {
  const read = (page: Client) => (page.read().length > 0 ? Promise.reject(new SetupError('Too long to read')) : []);
  expect((await replay({ read }, [add(0)])).reason).toContain('Too long to read');
});

test('a state past the limit is refused at once, and a large one cuts a long plan short', async () => {
  const padded = (length: number) => ({ read: (page: Client) => [page.read(), ' '.repeat(length)] });
  await expect(rehearse(padded(10e6))).rejects.toThrow(
    'The state of client 0 is 10.1 MB as JSON, and the limit is 4 MB',
  );
  const { check, steps } = await run(padded(3e6), Array(40).fill(add(0)), { rehearses: false });
  expect(check).toBe('pass');
  expect(steps).toBeGreaterThan(3);
  expect(steps).toBeLessThan(20);
});
