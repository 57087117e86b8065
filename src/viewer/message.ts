import { basename, relative } from 'node:path';
import type { Failure } from '../format/counterexample.js';
import type { Finding } from '../format/finding.js';
import { redactText } from '../format/secrets/redact.js';
import { count, indented, shellWord } from '../format/words.js';

/** The error that a failed campaign throws. */
export function failureMessage(finding: Finding): string {
  const { failure } = finding.counterexample;
  const paragraphs = [
    `${failure.check}: ${failure.message}`,
    indented(numbered(finding.story)),
    finding.detail && indented(finding.detail),
    finding.hint && `Hint: ${finding.hint}`,
    finding.note,
    `${facts(finding)}\nReplay: ${replayCommand(finding)}`,
  ];
  return redactText(paragraphs.filter(Boolean).join('\n\n'));
}

/** The error of a scripted test, which has no plan to shrink or replay. */
export function scriptedFailureMessage(report: Failure & { story: string[]; detail?: string }): string {
  const { check, message, story, detail } = report;
  const paragraphs = [
    `${check}: ${message}`,
    story.length > 0 && indented(numbered(story)),
    detail && indented(detail),
  ];
  return redactText(paragraphs.filter(Boolean).join('\n\n'));
}

export function numbered(story: readonly string[]): string {
  if (story.length === 0) return 'It fails with no steps at all.';
  return story.map((line, index) => `${`${index + 1}.`.padStart(String(story.length).length + 1)} ${line}`).join('\n');
}

export function facts({ counterexample: { plan, originalSteps, reproduced, seed } }: Finding): string {
  const shrunk = originalSteps > plan.steps.length ? `, shrunk from ${originalSteps}` : '';
  return `${count(plan.steps.length, 'step')}${shrunk}; reproduced ${reproduced.failed}/${reproduced.of}; seed ${seed}`;
}

/** It names the spec, or the suite's ordinary tests would run too. Playwright reads that name as a pattern. */
export function replayCommand({ file, counterexample }: Finding): string {
  const spec = basename(counterexample.test.file).replace(/[*+?^${}()|[\]\\]/g, '\\$&');
  return `FAULTS_REPLAY=${shellWord(relative(process.cwd(), file))} npx playwright test ${shellWord(spec)}`;
}
