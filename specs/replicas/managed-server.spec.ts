import { spawn } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect } from 'playwright-faults';
import { LIMITS_MS } from '../../dist/src/replicas/browser/limits.js';
import { ServerProcess } from '../../dist/src/replicas/browser/server-process.js';
import { test } from '../support/list-app/index.js';
import { freePort } from '../support/loopback.js';

const COMMAND = `node ${JSON.stringify(fileURLToPath(new URL('support/managed-server.mjs', import.meta.url)))}`;
const QUICK = { seed: 1, runs: 1, maxSteps: 4, faults: ['serverRestart'] as const };

async function serverWith(env: Record<string, string>, command = COMMAND) {
  const [PORT, cwd] = [await freePort(), test.info().outputPath()];
  mkdirSync(cwd, { recursive: true });
  return { command, url: `http://127.0.0.1:${PORT}`, cwd, env: { ...env, PORT } };
}

const appOn = (server: { url: string }, list: any) => ({
  ...list.options(),
  server,
  open: (page: any, { runId }: any) => page.goto(`${server.url}/?doc=${runId}`),
});

const isUp = ({ url }: { url: string }) =>
  fetch(url).then(
    () => true,
    () => false,
  );

test('a campaign starts, restarts and stops the server', async ({ replicas, list }) => {
  const server = await serverWith({ SAVES: 'always' });
  const { counterexample, coverage } = await replicas.search({ ...appOn(server, list), ...QUICK });
  expect([counterexample, await isUp(server)]).toEqual([null, false]);
  expect(coverage.faults.serverRestart).toBeGreaterThan(0);
});

test('a server that saves only on exit survives SIGTERM, and loses an edit to SIGKILL', async ({ replicas, list }) => {
  const group = await replicas.launch(appOn(await serverWith({ SAVES: 'onExit' }), list));
  await group.clients[0]!.act('add');
  await group.converge();
  await group.restartServer();
  expect(await group.converge()).toHaveLength(1);
  await group.clients[0]!.act('add');
  await group.converge();
  await group.restartServer({ signal: 'SIGKILL' });
  await expect(group.converge()).rejects.toThrow(
    /noLostEdit[^]*The server's log ends:\n +added \w+\n +\(restarted after SIGTERM\)\n +added \w+\n +\(restarted after SIGKILL\)/,
  );
});

test('a search keeps SIGKILL in a counterexample that needs it', async ({ replicas, list }) => {
  const app = { ...appOn(await serverWith({ SAVES: 'onExit' }), list), ...QUICK, clients: 1, graceMs: 200 };
  const { counterexample } = await replicas.search({ ...app, runs: 20 });
  expect(counterexample!.plan.steps).toMatchObject([{ kind: 'action' }, { kind: 'serverRestart', signal: 'SIGKILL' }]);
});

test('a server that crashes is named, with its log', async ({ replicas, list }) => {
  const app = appOn(await serverWith({ DIES_AT: '2' }), list);
  await expect(replicas.search({ ...app, ...QUICK })).rejects.toThrow(
    /`server.command` ended by itself, with exit code 1[^]*Error: The list is full/,
  );
});

test('a server that does not start says why', async ({ list }) => {
  const { serverStart } = LIMITS_MS;
  async function errorOf(change: object) {
    const server = new ServerProcess({ ...(await serverWith({})), ...change });
    return server.beginRun().then(String, (error) => server.close().then(() => error.message));
  }
  expect(await errorOf({ command: 'echo no database >&2; exit 3' })).toMatch(/exit code 3[^]*no database/);
  expect(await errorOf({ cwd: test.info().outputPath('missing') })).toMatch(/could not be started in .*missing/);
  expect(await errorOf({ url: list.origin })).toContain(`Something answers at ${list.origin} already`);
  LIMITS_MS.serverStart = 200;
  const silent = await errorOf({ command: 'sleep 60' }).finally(() => (LIMITS_MS.serverStart = serverStart));
  expect(silent).toContain('does not answer. Check `server.url`.');
});

test('a server in the background that ignores SIGTERM is stopped', async () => {
  const options = await serverWith({ IS_DEAF: '1' }, `${COMMAND} >log.txt 2>&1 &`);
  const [server, { serverStop }] = [new ServerProcess(options), LIMITS_MS];
  await server.beginRun();
  expect(await isUp(options)).toBe(true);
  LIMITS_MS.serverStop = 500;
  await server.close().finally(() => (LIMITS_MS.serverStop = serverStop));
  expect(await isUp(options)).toBe(false);
});

test('the server ends with a worker that is killed', async () => {
  const options = await serverWith({});
  const module = new URL('../../dist/src/replicas/browser/server-process.js', import.meta.url).href;
  const script = `new (await import(process.argv[1])).ServerProcess(JSON.parse(process.argv[2])).beginRun()`;
  const worker = spawn(process.execPath, ['--input-type=module', '-e', script, module, JSON.stringify(options)]);
  await expect.poll(() => isUp(options), { timeout: 30_000 }).toBe(true);
  worker.kill('SIGKILL');
  await expect.poll(() => isUp(options)).toBe(false);
});
