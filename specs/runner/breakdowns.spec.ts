import { expect } from '@playwright/test';
import { startListApp } from '../support/list-app/index.js';
import { test } from '../support/runner.js';
import { errorOf, logOf, writeToySpec } from '../support/toy-project.js';

function isAlive(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

const BREAKDOWNS = {
  'Ctrl-C': { code: 130, told: 'Shrinking was cut short' },
  'a dead browser': { code: 1, told: 'The browser died' },
  'a dead server': { code: 1, told: 'cannot be reached' },
};

for (const [breakdown, { code, told }] of Object.entries(BREAKDOWNS)) {
  test(`${breakdown} during shrinking is told, keeps the counterexample, and leaves no process`, async ({
    project,
  }) => {
    const list = await startListApp();
    project.write({
      'list.spec.js': `import { test } from 'playwright-faults';
        test.replicas('list', async ({ browser, replicas }, { retry }) => {
          const { processInfo } = await (await browser.newBrowserCDPSession()).send('SystemInfo.getProcessInfo');
          const pids = [processInfo.find(({ type }) => type === 'browser').id, process.pid];
          await replicas.fuzz({
            clients: 2, graceMs: 100, seed: 1,
            open: (page, { runId }) => page.goto('${list.origin}/?bug=lastWriterWins&doc=' + runId),
            setup: () => console.log('attempt ' + retry + ' in ' + pids.join(' ')),
            read: (page) => page.evaluate('items()'),
            actions: { add: (page, { token }) => page.evaluate((item) => add(item), token) },
          });
        });`,
    });
    const { child, printed, done } = project.playwright(['test']);
    await expect.poll(printed, { timeout: 60_000, intervals: [20] }).toContain('attempt 1 in');
    if (breakdown === 'Ctrl-C') child.kill('SIGINT');
    if (breakdown === 'a dead browser') process.kill(Number(/attempt 1 in (\d+)/.exec(printed())![1]), 'SIGKILL');
    if (breakdown === 'a dead server') list.close();
    const result = await done;
    list.close();

    expect(result).toMatchObject({ code, output: expect.stringContaining(told) });
    const [{ file }] = project.readJson('faults-report/summary.json').counterexamples;
    expect(project.readJson(`faults-report/${file}`).failure.check).toBe('noLostEdit');
    const pids = [...result.output.matchAll(/attempt \d in (\d+) (\d+)/g)].flatMap((match) => match.slice(1));
    await expect.poll(() => pids.map(Number).filter(isAlive)).toEqual([]);
  });
}

for (const signal of ['SIGINT', 'SIGTERM'] as const) {
  test(`${signal} keeps the smallest plan so far`, async ({ project }) => {
    writeToySpec(
      project,
      `test.sim('slow', ({ toy }) => toy.fuzz({ generate: () => ({ url: 'http://a.test/?code=42', steps: [3, 7, ...Array(18).fill(0)] }), async judge(steps) {
  if (steps.length < 6) await new Promise(() => console.log('stuck'));
  return steps.includes(3) && steps.includes(7) && 'pair';
} }));`,
    );
    const { child, printed, done } = project.playwright(['test']);
    await expect.poll(printed, { timeout: 60_000 }).toContain('stuck');
    child.kill(signal);
    const { code, output } = await done;
    expect(child.signalCode ?? code).toBe(signal === 'SIGINT' ? 130 : signal);
    expect(output).toContain('Shrinking was cut short');
    expect(project.readJson('faults-report/summary.json').counterexamples[0].steps).toBeLessThan(20);
    expect(project.read(/FAULTS_REPLAY=(\S+)/.exec(output)![1]!), 'the plan is as it ran').toContain('?code=42');
  });
}

test('a failure is shrunk and told although no file can be written', async ({ project }) => {
  // A file in a folder's place fails every write below it, as a full disk does.
  writeToySpec(
    project,
    `test.sim('pair', async ({ toy }, { project }) => {
      const { rmSync, writeFileSync } = await import('node:fs');
      for (const folder of [project.outputDir + '/.playwright-faults', 'faults-report']) {
        rmSync(folder, { recursive: true, force: true });
        writeFileSync(folder, '');
      }
      await toy.fuzz({ seed: 1 });
    });`,
  );
  const { code, output } = await project.test();
  expect(code).toBe(1);
  expect(output).toMatch(/Warning: Cannot write|Warning: E/);
  expect(output).toMatch(/1\. take \d\s+2\. take \d\s+2 steps[^]*Cannot write .*counterexample/);
});

test('red stays red although the state cannot be saved', async ({ project }) => {
  writeToySpec(
    project,
    `test.sim('once', async ({ toy }, { project, testId, retry }) => {
      const { mkdirSync, rmSync } = await import('node:fs');
      const stateFile = project.outputDir + '/.playwright-faults/' + testId + '.json';
      log(retry);
      mkdirSync(stateFile, { recursive: true });
      await toy.fuzz({ runs: 1, judge: () => retry === 0 && 'once' }).finally(() => rmSync(stateFile, { recursive: true }));
    });`,
  );
  const { code, tests } = await project.test(['--retries=2']);
  expect([code, logOf(project)]).toEqual([1, ['0']]);
  expect(errorOf(tests[0].results.at(-1))).toContain('could not save it');
});

test('the summary has a campaign that ended in an error, and a repeated search once, with no secret', async ({
  project,
}) => {
  writeToySpec(
    project,
    `test('breaks', ({ toy }) => toy.fuzz({ judge() { throw new Error('No answer from /sync?token=s3cret'); } }));
test.sim('fails', async ({ toy }) => {
  await toy.search({ runs: 1, judge: () => false });
  await toy.fuzz({ seed: 1 });
});`,
  );
  await project.test();
  expect(project.readJson('faults-report/summary.json').campaigns).toMatchObject([
    { status: 'error', warnings: ['No answer from /sync?token=REDACTED'] },
    { status: 'failed' },
    { status: 'passed' },
  ]);
});

test('sim.run tells its violation although its trace cannot be written', async ({ project }) => {
  project.write({
    'run.spec.js': `import { writeFileSync } from 'node:fs';
      import { test } from 'playwright-faults';
      test('run', ({ sim }, info) => {
        writeFileSync(info.outputPath('sim-1'), '');
        const process = class { init() { return {}; } };
        return sim.run({ seed: 1, nodes: 1, process, until: { steps: 1 }, invariants: { never: () => 'It broke.' } });
      });`,
  });
  expect((await project.test()).output).toMatch(/invariant:never: It broke[^]*Cannot write/);
});
