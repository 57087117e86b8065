import type { Line } from './spec-lines.js';

export interface SpecOptions {
  title: string;
  /** Beside the spec. */
  tapeName: string;
  /** In place of Playwright's. */
  timeoutMs?: number;
  /** It is known to fail, and is there for the user to finish. */
  isDraft?: boolean;
}

/** The source of a test. */
export function specOf(lines: readonly Line[], { title, tapeName, timeoutMs, isDraft }: SpecOptions): string {
  const body = [
    ...(timeoutMs === undefined ? [] : [`test.setTimeout(${timeoutMs});`]),
    `const tape = join(dirname(testInfo.file), ${quoted(tapeName)});`,
    ...lines.map(codeOf),
  ];
  const start = isDraft
    ? '// It failed when it was tried. Make it pass, and then remove `.fixme`.\ntest.fixme'
    : 'test';
  return `// Written by \`playwright-faults tap\`. The renderer must be running; the source is not needed.
import { dirname, join } from 'node:path';
import { expect, test } from 'playwright-faults';

${start}(${quoted(title)}, async ({ page, tap }, testInfo) => {
${body.map((line) => `  ${line}`).join('\n')}
});
`;
}

export function codeOf(line: Line): string {
  const locator = 'selector' in line ? `page.locator(${quoted(line.selector)})` : '';
  switch (line.verb) {
    case 'replay':
      return `const ${line.name} = await tap.replay(page, tape, ${literalOf(line.options)});`;
    case 'goto':
      return `await page.goto(${quoted(line.url)});`;
    case 'next':
      return `await ${line.name}.next(${line.chunks});`;
    case 'done':
      return `await ${line.name}.done();`;
    case 'wait':
      return `await page.waitForTimeout(${line.ms}); // Until the renderer ${line.until}.`;
    case 'expect':
      return `await expect(${locator}).toHaveText(${literalOf(line.text)}, ${literalOf({ useInnerText: true, timeout: line.timeout })});`;
    case 'submit':
      return `await ${locator}.evaluate((form: HTMLFormElement) => form.requestSubmit());`;
    case 'click':
      return `await ${locator}.click();`;
    default:
      return `await ${locator}.${line.verb}(${quoted(line.value)});`;
  }
}

function literalOf(value: unknown): string {
  if (typeof value === 'string') return quoted(value);
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return `[${value.map(literalOf).join(', ')}]`;
  const entries = Object.entries(value).filter(([, each]) => each !== undefined);
  return `{ ${entries.map(([key, each]) => `${key}: ${literalOf(each)}`).join(', ')} }`;
}

function quoted(text: string): string {
  const escaped = JSON.stringify(text).slice(1, -1);
  return `'${escaped.replace(/\\.|'/g, (part) => (part === "'" ? "\\'" : part === '\\"' ? '"' : part))}'`;
}
