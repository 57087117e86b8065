// The files in formats/ are as releases wrote them. Never edit one: add the next version's beside it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { readTape } from 'playwright-faults/tape';
import { readCounterexample } from '../../src/format/counterexample.js';
import { parseTrace } from '../../src/format/trace-reader.js';
import { readSettings } from '../../src/tap/mirror/settings.js';
import { freePort } from '../support/loopback.js';
import { type Project, test } from '../support/runner.js';
import { TALLY } from '../support/tally-spec.js';

const stored = (name: string) => join(import.meta.dirname, 'formats/1', name);
const storedJson = (name: string) => JSON.parse(readFileSync(stored(name), 'utf8'));

const fieldsOf = ({ campaigns: [campaign], counterexamples: [found], ...top }: any) =>
  [top, campaign, found].flatMap((each, index) =>
    Object.entries(each).map(([key, value]) => [index, key, typeof value]),
  );

/** As a plain test, an example's campaign fails in one attempt and not in three. */
function writeExample(project: Project, name: string) {
  const spec = project.copyExample(name).read(`${name}.spec.ts`);
  const plain = spec.replace(/test\.(replicas|tap)\(/, 'test(').replace('run: ask,', 'graceMs: 200, run: ask,');
  project.write({ [`${name}.spec.ts`]: plain });
}

const SUITES: Record<string, (project: Project) => unknown> = {
  replicas: (project) => writeExample(project, 'notes'),
  tap: (project) => writeExample(project, 'chat'),
  sim: (project) => project.write({ 'tally.spec.js': TALLY.mistaken.replace('test.sim(', 'test(') }),
};

for (const [kind, writeSuite] of Object.entries(SUITES)) {
  test(`a stored counterexample of ${kind} still fails its check, and its summary has every stored field`, async ({
    project,
  }) => {
    writeSuite(project);
    const name = `${kind}/counterexample.json`;
    const { test, failure } = storedJson(name);
    const env = { FAULTS_REPLAY: stored(name), PORT: await freePort() };
    const { code, output } = await project.test(['--grep', test.titlePath.at(-1)], env);
    expect(output).toContain(`Error: ${failure.check}: `);
    expect(code).toBe(1);
    expect(fieldsOf(project.readJson('faults-report/summary.json'))).toEqual(
      expect.arrayContaining(fieldsOf(storedJson('summary.json'))),
    );
  });

  test(`a stored counterexample of ${kind} opens whole, with no actions and no faults in its failure`, () => {
    const name = `${kind}/counterexample.json`;
    const { failure, ...rest } = storedJson(name);
    expect(readCounterexample(stored(name))).toEqual({ ...rest, failure: { ...failure, actions: [], faults: [] } });
  });

  test(`a stored trace of ${kind} opens whole`, () => {
    const text = readFileSync(stored(`${kind}/trace.jsonl`), 'utf8');
    const [, ...lines] = text.trim().split('\n');
    expect(parseTrace(text, kind)).toMatchObject({ warnings: [], events: lines.map((line) => JSON.parse(line)) });
  });
}

test('a stored tape opens whole', () => {
  const [http, socket] = readTape(stored('streams.tape.jsonl')).streams;
  expect(http).toMatchObject({
    kind: 'http',
    method: 'POST',
    status: 200,
    headersMs: 12,
    end: { ms: 60, how: 'complete' },
  });
  expect(http!.chunks.map(({ ms, data }) => [ms, Buffer.from(data).toString('latin1')])).toEqual([
    [20, 'data: caf\xc3'],
    [45, '\xa9\n\n'],
    [50, 'data: [DONE]\n\n'],
  ]);
  expect(socket).toMatchObject({
    kind: 'websocket',
    chunks: [{ from: 'client' }, { binary: true }],
    end: { how: 'open' },
  });
});

test('stored settings of the tap command open whole', () => {
  const name = 'playwright-faults.tap.json';
  expect(readSettings(stored(name))).toEqual(storedJson(name));
});
