import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@playwright/test';
import * as fc from 'fast-check';
import { marked } from 'marked';
import { writeSummary } from '../../reporters/summary.js';
import type { Finding } from '../../src/format/finding.js';
import { writeFinding } from '../../dist/src/viewer/artifacts.js';
import { counterexampleMarkdown } from '../../src/viewer/markdown.js';
import { HOSTILE } from './hostile.js';
import { traceOf } from './traces.js';

const PIECES = [
  HOSTILE,
  '```',
  '~~~',
  '\n',
  '\r',
  '\n\n',
  '    ',
  ' ',
  '\t',
  '# ',
  '- ',
  '1. ',
  '> ',
  '---',
  '===',
  '|',
  '\\',
  '*a*',
  '_a_',
  '~~a~~',
  '`a`',
  '![a](b)',
  '[a]: b',
  '<a>',
  'http://a.test',
  'www.a.test',
  'a@a.test',
  '&amp;',
];
const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 5 }).map((pieces) => `${pieces.join('')}x`);

function findingFullOf(text: string): Finding {
  return {
    counterexample: {
      format: 'playwright-faults/counterexample',
      version: 1,
      kind: 'replicas',
      test: { project: text, file: text, titlePath: [text], call: 0 },
      seed: 1,
      failure: { check: text, message: text },
      plan: { steps: [1] },
      originalSteps: 1,
      reproduced: { failed: 1, of: 1 },
    },
    story: [text],
    script: text,
    detail: text,
    hint: text,
    note: text,
    file: text,
    isStored: true,
  };
}

function summaryFullOf(text: string) {
  const finding = findingFullOf(text);
  const totals = { runs: 1, steps: 1, actions: 1, durationMs: 1 };
  const { test: identity, kind, seed } = finding.counterexample;
  const campaign = {
    test: identity,
    part: { index: 0, of: 1 },
    kind,
    seed,
    status: 'failed',
    ...totals,
    coverage: { complete: false, faults: { [text]: 1 }, actions: { [text]: 1 }, missing: [text] },
    lines: [text],
    warnings: [text],
  };
  const state = { campaigns: [campaign], violation: { findings: [finding] } };
  writeSummary(test.info().outputDir, [{ state, attachments: [] }] as never, false);
  return readFileSync(join(test.info().outputDir, 'summary.md'), 'utf8');
}

const rendered = (markdown: string) => marked.parse(markdown, { async: false });
const tagsOf = (markdown: string) => rendered(markdown).match(/<\/?[\w!]+/g);

for (const [name, markdownFullOf] of Object.entries({
  'counterexample.md': (text: string) => counterexampleMarkdown(findingFullOf(text)),
  'summary.md': summaryFullOf,
})) {
  test(`app data is only ever text in ${name}`, () => {
    const plain = tagsOf(markdownFullOf('plain'));
    fc.assert(
      fc.property(texts, (text) => expect(tagsOf(markdownFullOf(text))).toEqual(plain)),
      { seed: 1, numRuns: 400 },
    );
    expect(rendered(markdownFullOf('*a* | <b>'))).toMatch(/<h[12]>\*a\* \| &lt;b&gt; /);
  });
}

test("credentials in URLs stay only in what a replay needs: the plan and the test's name", async () => {
  const url = 'https://user:SECRET@app.test/x?page=2&token=SECRET';
  const finding = { ...findingFullOf(url), file: 'counterexample.json', trace: traceOf([]) };
  finding.counterexample.failure.check = 'converges';
  finding.counterexample.plan = { steps: [url] };
  const [json, ...others] = (await writeFinding(finding, test.info().outputDir)).map(({ path }) =>
    readFileSync(path, 'utf8'),
  );
  expect(JSON.parse(json)).toEqual({
    ...finding.counterexample,
    failure: { check: 'converges', message: 'https://app.test/x?page=2&token=REDACTED' },
  });
  expect([...others, summaryFullOf(url)].map((text) => text.includes('SECRET'))).toEqual(Array(5).fill(false));
});
