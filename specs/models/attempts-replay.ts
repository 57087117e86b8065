import { dirname } from 'node:path';
import { expect, test } from '@playwright/test';
import { Attempt } from '../../dist/fixtures/attempt.js';
import { Campaigns } from '../../dist/fixtures/campaigns.js';
import type { Move } from './quint.js';

/** The real Attempt and Campaigns, around a driver and a test body that do what the model's moves say. */
async function runAttempt(moves: Move<any>[], testId: string) {
  const { hasOurRetries, usersRetries, retry } = moves[0].state;
  const real = test.info();
  const testInfo: any = {
    testId,
    retry,
    title: 'test',
    titlePath: ['file', 'test'],
    file: real.outputPath('a.spec.ts'),
    timeout: 0,
    repeatEachIndex: 0,
    errors: [],
    attachments: [],
    annotations: [],
    expectedStatus: 'passed',
    project: {
      name: '',
      testDir: real.outputPath(),
      outputDir: real.outputPath(),
      retries: usersRetries,
      repeatEach: 1,
    },
    config: {
      configFile: real.outputPath(testId, 'config.ts'),
      rootDir: dirname(real.outputPath('a')),
      reporter: [],
      projects: [],
    },
    outputPath: (...parts: string[]) => real.outputPath(...parts),
  };
  const move = (name: string) => moves.find(({ action }) => action === name);
  const interruption = moves.findIndex(({ action }) => action === 'timeOut' || action === 'die');
  const stages = new Set<string>();
  let interrupt = (_how: string) => {};
  const interrupted = new Promise<string>((resolve) => (interrupt = resolve));

  const driver: any = {
    kind: 'sim',
    deterministic: true,
    passes: [],
    kindOf: () => 'action',
    weigh: () => [],
    describe: () => [],
    rehearse: async () => undefined,
    generate: () => ({ steps: [1, 2] }),
    coverage: () => ({ faults: {}, actions: {}, missing: [], lines: [], warnings: [] }),
    run(plan: any, { purpose, stage }: any) {
      const at = stage ? 'confirming' : purpose === 'search' ? 'searching' : 'shrinking';
      stages.add(at);
      if (moves[interruption - 1]?.state.at === at) return new Promise(() => interrupt(moves[interruption].action));
      const fails = {
        searching: move('findViolation'),
        shrinking: plan.steps.includes(2),
        confirming: move('confirm')?.picks.repeats,
      };
      const failure = { check: 'invariant:a', message: 'It broke.', actions: [], faults: [] };
      return { steps: 1, actions: 1, ...(fails[at] ? { verdict: 'fail', failure, plan } : { verdict: 'pass' }) };
    },
  };

  const attempt = new Attempt(testInfo, { isCampaignTest: false, hasOurRetries, part: { index: 0, of: 1 } });
  const failing = (error: unknown) => (testInfo.errors.push(error), 'failed');
  async function body() {
    if (move('leaveEarly')) return move('leaveEarly')!.picks.outcome;
    const { fuzz } = new Campaigns(attempt, {}, (work) => work()).searcher(async () => driver);
    return fuzz({ runs: 1, seed: 1 }).then(
      () => 'passed',
      () => (move('swallow') ? 'passed' : 'failed'),
    );
  }
  async function outcome() {
    await attempt.begin();
    const status = await Promise.race([body(), interrupted]);
    if (status === 'die') return 'died';
    const result = status === 'failed' || status === 'timeOut' ? failing(new Error(status)) : status;
    await attempt.end();
    return result;
  }
  return {
    result: await outcome().catch(failing),
    phase: attempt.journal.readState().violation?.phase ?? 'none',
    hasReport: testInfo.attachments.some(({ name }: any) => name === 'counterexample.json'),
    stages: [...stages],
  };
}

/** Runs the real attempts through each distinct trace, and gives how many there are. */
export async function replayAttempts(traces: Move<any>[][]) {
  const keyOf = (trace: Move<any>[]) =>
    JSON.stringify(trace.map(({ action, picks, state }) => [action, picks.repeats, state]));
  const distinct = [...new Map(traces.map((trace) => [keyOf(trace), trace])).values()];
  expect(new Set(distinct.flat().map(({ action }) => action)).size).toBe(14);

  const { log } = console;
  console.log = () => {};
  try {
    for (const [index, trace] of distinct.entries()) {
      expect(trace.at(-1)!.state.at).toBe('over');
      const starts = trace.flatMap(({ action }, at) => (action === 'begin' ? at : []));
      for (const moves of starts.map((start, each) => trace.slice(start, starts[each + 1]))) {
        const { results, phase, hasReport } = moves.at(-1)!.state;
        const stages = moves.map(({ state }) => state.at).filter((at) => /searching|shrinking|confirming/.test(at));
        const [actual, expected] = [
          await runAttempt(moves, `test-${index}`),
          { result: results.at(-1), phase, hasReport, stages },
        ];
        // Each `expect` is a step of this test, and thousands of them are slow.
        if (JSON.stringify(actual) !== JSON.stringify(expected))
          expect(actual, trace.map(({ action }) => action).join(' ')).toEqual(expected);
      }
    }
  } finally {
    console.log = log;
  }
  return distinct.length;
}
