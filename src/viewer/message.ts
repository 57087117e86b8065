import { relative } from 'node:path';
import type { Finding } from '../format/finding.js';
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
  return paragraphs.filter(Boolean).join('\n\n');
}

export function numbered(story: readonly string[]): string {
  if (story.length === 0) return 'It fails with no steps at all.';
  return story.map((line, index) => `${`${index + 1}.`.padStart(String(story.length).length + 1)} ${line}`).join('\n');
}

export function facts({ counterexample: { plan, originalSteps, reproduced, seed } }: Finding): string {
  const shrunk = originalSteps > plan.steps.length ? `, shrunk from ${originalSteps}` : '';
  return `${count(plan.steps.length, 'step')}${shrunk}; reproduced ${reproduced.failed}/${reproduced.of}; seed ${seed}`;
}

export function replayCommand({ file }: Finding): string {
  return `FAULTS_REPLAY=${shellWord(relative(process.cwd(), file))} npx playwright test`;
}
