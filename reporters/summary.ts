import { copyFileSync, mkdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { TestResult } from '@playwright/test/reporter';
import { nthName, prettyJson, writeWhole } from '../src/base/files.js';
import { count, seconds } from '../src/base/words.js';
import { redactFailure } from '../src/format/counterexample-secrets.js';
import type { Counterexample } from '../src/format/counterexample.js';
import type { Finding } from '../src/format/finding.js';
import type { Covered } from '../src/search/campaign.js';
import type { CampaignSummary, TestState } from '../src/search/journal.js';
import { COUNTEREXAMPLES_FOLDER, nameFor } from '../src/search/report-folder.js';
import { partSuffix } from '../src/search/settings.js';
import { redactJson } from '../src/secrets/redact.js';
import { fenced, markdownText } from '../src/viewer/markdown.js';
import { facts, numbered } from '../src/viewer/message.js';

export interface FinishedTest {
  state: TestState;
  attachments: TestResult['attachments'];
}

/** One bug, however many parts found it. */
interface Bug extends Pick<Counterexample, 'test' | 'kind' | 'seed' | 'failure' | 'reproduced'> {
  steps: number;
  foundBy: number;
  /** Relative to the summary. */
  file: string;
}

const COPIED = ['counterexample.json', 'counterexample.md', 'trace.jsonl', 'timeline.svg', 'timeline.html'];

/** Writes summary.json and summary.md, with a copy of each counterexample beside them. */
export function writeSummary(folder: string, tests: readonly FinishedTest[]): void {
  const campaigns = tests.flatMap(({ state }) => state.campaigns);
  const copies = tests.flatMap(({ state, attachments }) =>
    (state.violation?.findings ?? []).map((finding, index) => ({
      finding,
      name: copy(finding, index, attachments, join(folder, COUNTEREXAMPLES_FOLDER)),
    })),
  );

  const bugs = new Map<string, { bug: Bug; finding: Finding }>();
  for (const { finding, name } of copies.toSorted((one, other) => stepsOf(one.finding) - stepsOf(other.finding))) {
    const { test, kind, seed, failure, reproduced } = finding.counterexample;
    const key = JSON.stringify([test, failure.check, finding.signature, finding.bugKey]);
    const file = `${COUNTEREXAMPLES_FOLDER}/${name}/counterexample.json`;
    if (!bugs.has(key))
      bugs.set(key, {
        finding,
        bug: { test, kind, seed, failure, reproduced, steps: stepsOf(finding), foundBy: 0, file },
      });
    bugs.get(key)!.bug.foundBy++;
  }

  const counterexamples = [...bugs.values()].map(({ bug }) => ({
    ...redactJson(bug),
    failure: redactFailure(bug.failure),
  }));
  writeWhole(
    join(folder, 'summary.json'),
    prettyJson({ format: 'playwright-faults/summary', version: 2, campaigns: redactJson(campaigns), counterexamples }),
  );
  writeWhole(join(folder, 'summary.md'), summaryMarkdown(campaigns, [...bugs.values()]));
}

function stepsOf(finding: Finding): number {
  return finding.counterexample.plan.steps.length;
}

/** The worker has written the files here already, unless it ran on another machine or replayed a stored one. */
function copy(finding: Finding, index: number, attachments: TestResult['attachments'], folder: string): string {
  const { test, plan } = finding.counterexample;
  // A replay of one that is here has nothing to add.
  if (finding.isStored && dirname(dirname(finding.file)) === folder) return basename(dirname(finding.file));
  const name = finding.isStored ? nameFor(test, plan) : basename(dirname(finding.file));
  mkdirSync(join(folder, name), { recursive: true });
  for (const fileName of COPIED) {
    const path = attachments.findLast((each) => each.name === nthName(fileName, index))?.path;
    const target = join(folder, name, fileName);
    if (path && resolve(path) !== target) copyFileSync(path, target);
  }
  return name;
}

function summaryMarkdown(
  campaigns: readonly CampaignSummary[],
  bugs: readonly { bug: Bug; finding: Finding }[],
): string {
  const titleOf = ({ test }: Pick<Bug, 'test'>): string =>
    markdownText([test.project, test.file, ...test.titlePath].filter(Boolean).join(' › '));
  const rows = campaigns.map((each) => [
    titleOf(each) + partSuffix(each.part),
    each.kind,
    each.status === 'passed' && !each.coverage.complete ? 'passed, incomplete' : each.status,
    each.seed,
    each.runs,
    each.steps,
    seconds(each.durationMs),
  ]);
  const coverageRows = campaigns.map((each) => [
    titleOf(each) + partSuffix(each.part),
    ...coverageCells(each.coverage),
  ]);
  const warnings = campaigns.flatMap((each) =>
    each.warnings.map((warning) => `- ${titleOf(each)}: ${markdownText(warning)}`),
  );
  const campaignCount = new Set(campaigns.map(({ test }) => JSON.stringify(test))).size;
  const paragraphs = [
    `# playwright-faults: ${count(bugs.length, 'counterexample')} in ${count(campaignCount, 'campaign')}`,
    rows.length > 0 && table(['Test', 'Fixture', 'Result', 'Seed', 'Runs', 'Steps', 'Time'], rows),
    ...bugs.flatMap(({ bug, finding }) => [
      `## ${titleOf(bug)} fails ${markdownText(bug.failure.check)}`,
      fenced(`${bug.failure.message}\n\n${numbered(finding.story)}`),
      `${facts(finding)}${bug.foundBy > 1 ? `; found by ${bug.foundBy} parts` : ''}: [counterexample.json](${bug.file})`,
    ]),
    coverageRows.length > 0 &&
      `## Coverage\n\n${table(['Test', 'Complete', 'Faults fired', 'Actions', 'Missing'], coverageRows)}`,
    warnings.length > 0 && `## Warnings\n\n${[...new Set(warnings)].join('\n')}`,
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}

function coverageCells({ complete, faults, actions, missing }: Covered): string[] {
  const amounts = (counts: Record<string, number>): string =>
    Object.entries(counts)
      .map(([name, times]) => `${name} ${times.toLocaleString('en-US')}`)
      .join(', ');
  return [complete ? 'yes' : 'no', amounts(faults), amounts(actions), missing.join('; ')].map(markdownText);
}

function table(head: readonly string[], rows: readonly (readonly (string | number)[])[]): string {
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
