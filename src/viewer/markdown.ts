import type { Finding } from '../format/finding.js';
import { redactText } from '../secrets/redact.js';
import { facts, numbered, replayCommand } from './message.js';

/** Text on one line, with nothing that Markdown or HTML would act on, and no credential. */
export function markdownText(text: string): string {
  return redactText(text)
    .trim()
    .replace(/\s*[\r\n]\s*/g, ' ')
    .replace(/[\\`*_[\]<>|~#&!$@]|:(?=\/\/)|(?<=www)\.|^[-+=]|(?<=^\d+)[.)]/g, '\\$&');
}

/** A code block whose fence is longer than any in its text. It has no credential either. */
export function fenced(text: string, language = 'text'): string {
  const longest = (text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${redactText(text)}\n${fence}`;
}

/** The content of counterexample.md. */
export function counterexampleMarkdown(finding: Finding): string {
  const { test, failure } = finding.counterexample;
  const paragraphs = [
    `# ${markdownText(`${test.titlePath.join(' › ')} fails ${failure.check}`)}`,
    fenced(failure.message),
    markdownText(`In ${test.file}: ${facts(finding)}.`),
    finding.hint && `Hint: ${markdownText(finding.hint)}`,
    finding.note && markdownText(finding.note),
    `## Steps\n\n${fenced(numbered(finding.story))}`,
    finding.detail && `## Result\n\n${fenced(finding.detail, 'diff')}`,
    `## Replay\n\n${fenced(replayCommand(finding), 'sh')}`,
    finding.script && `## As a scripted test\n\n${fenced(finding.script, 'ts')}`,
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}
