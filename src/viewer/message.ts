import { basename, relative } from 'node:path';
import { clipped, count, firstLine, indented, shellWord } from '../base/words.js';
import type { FailedCheck } from '../format/counterexample.js';
import type { Finding } from '../format/finding.js';
import { redactText } from '../secrets/redact.js';

const MAX_TITLE_LENGTH = 160;

/** The error that a failed campaign throws. */
export function campaignMessage(findings: readonly Finding[]): string {
  if (findings.length === 1) return failureMessage(findings[0]!);
  const titles = findings.map(({ counterexample: { failure } }) => {
    const line = firstLine(redactText(`${failure.check}: ${failure.message}`));
    return clipped(line, MAX_TITLE_LENGTH);
  });
  return [
    `${findings.length} distinct counterexamples`,
    indented(numbered(titles)),
    ...findings.flatMap((finding, index) => [`── ${index + 1} of ${findings.length} ──`, failureMessage(finding)]),
  ].join('\n\n');
}

function failureMessage(finding: Finding): string {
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
export function scriptedFailureMessage(
  report: FailedCheck & { story: string[]; detail?: string; hint?: string },
): string {
  const { check, message, story, detail, hint } = report;
  const paragraphs = [
    `${check}: ${message}`,
    story.length > 0 && indented(numbered(story)),
    detail && indented(detail),
    hint && `Hint: ${hint}`,
  ];
  return redactText(paragraphs.filter(Boolean).join('\n\n'));
}

export function numbered(story: readonly string[]): string {
  if (story.length === 0) return 'It fails with no steps at all.';
  return story.map((line, index) => `${`${index + 1}.`.padStart(String(story.length).length + 1)} ${line}`).join('\n');
}

export function facts({ counterexample: { plan, originalSteps, reproduced, seed }, isUnconfirmed }: Finding): string {
  const replays = isUnconfirmed ? 'seen once, not confirmed' : `reproduced ${reproduced.failed}/${reproduced.of}`;
  const shrunk = originalSteps > plan.steps.length ? `, shrunk from ${originalSteps}` : '';
  return `${count(plan.steps.length, 'step')}${shrunk}; ${replays}; seed ${seed}`;
}

/** It names the spec, or the suite's ordinary tests would run too. Playwright reads that name as a pattern. */
export function replayCommand({ file, counterexample }: Finding): string {
  const spec = basename(counterexample.test.file).replace(/[*+?^${}()|[\]\\]/g, '\\$&');
  return `FAULTS_REPLAY=${shellWord(relative(process.cwd(), file))} npx playwright test ${shellWord(spec)}`;
}
