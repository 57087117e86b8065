import { redactUrl } from '../../format/redact-url.js';
import { type Tape, type TapeStream, bodyOf } from '../../format/tape.js';
import { type Redact, redactTape } from '../tape/redact.js';
import type { Agent, Step } from './protocol.js';
import type { Route } from './routes.js';
import type { Script, Showing } from './script.js';
import { tapeOfTakes } from './takes.js';

export interface SpecInput {
  title: string;
  /** Beside the spec. */
  tapeName: string;
  script: Script;
  /** What the renderer shows now. */
  shown: ReturnType<Agent['texts']>;
  redact: Redact;
}

/** A test that does again what happened in the renderer, and expects what it shows now; and its tape, not yet redacted. */
export function specOf({ title, tapeName, script, shown, redact }: SpecInput): { spec: string; tape: Tape } {
  const streams = script.showings.flatMap(({ take }) =>
    // The renderer saw the connection break where the source's tab went.
    tapeOfTakes([take]).streams.map((stream): TapeStream =>
      take.state === 'cut' ? { ...stream, end: { ...stream.end, how: 'reset' } } : stream,
    ),
  );
  const text = (value: string): string => quoted(masked(value, streams, redact));
  const routes = [...new Set(script.showings.map(({ route }) => route))];
  const nameOf = (route: Route): string => (routes.length > 1 ? `replay${routes.indexOf(route) + 1}` : 'replay');

  const replays = routes.map((route) => {
    const showings = script.showings.filter((showing) => showing.route === route);
    return `const ${nameOf(route)} = await tap.replay(page, tape, { ${optionsOf(route, showings, script.isTimed)} });`;
  });
  const steps = [...script.entries, ...script.open].map((entry) =>
    'verb' in entry ? lineOf(entry, text) : `await ${nameOf(entry.route)}.done();`,
  );
  const checks = shown.map(({ selector, texts }) => {
    const lines = texts.map((each) => text(each.replace(/\s+/g, ' ')));
    const expected = lines.length === 1 ? lines[0] : `[${lines.join(', ')}]`;
    return `await expect(page.locator(${quoted(selector)})).toHaveText(${expected}, { useInnerText: true });`;
  });
  const address = Object.assign(redactUrl(script.url), { hash: new URL(script.url).hash.replace(/^.*=.*$/, '') });
  const body = [
    `const tape = join(dirname(testInfo.file), ${quoted(tapeName)});`,
    ...replays,
    `await page.goto(${text(address.href)});`,
    ...steps.filter((line, index) => !line.endsWith('.done();') || line !== steps[index - 1]),
    ...checks,
  ];
  const spec = `// Written by \`playwright-faults tap\`. The renderer must be running; the source is not needed.
import { dirname, join } from 'node:path';
import { expect, test } from 'playwright-faults';

test(${quoted(title)}, async ({ page, tap }, testInfo) => {
${body.map((line) => `  ${line}`).join('\n')}
});
`;
  return { spec, tape: { streams } };
}

function optionsOf({ endpoint }: Route, showings: Showing[], isTimed: boolean): string {
  const from = globOf(
    String(endpoint.from),
    showings.map(({ take }) => new URL(take.feed.stream.url!)),
  );
  const url = globOf(
    String(endpoint.to),
    showings.map((showing) => showing.url),
  );
  const { faults } = showings.at(-1)!;
  return [
    `from: ${quoted(from)}`,
    `url: ${quoted(url)}`,
    ...(isTimed ? [] : ['speed: Infinity']),
    ...(faults.length > 0 ? [`faults: [${faults.map(literalOf).join(', ')}]`] : []),
  ].join(', ');
}

/** The mirror's globs match on any origin and with any query; those of `tap.replay` have to say so. */
function globOf(glob: string, urls: URL[]): string {
  const needsQuery = urls.some(({ search }) => search) && !glob.includes('?');
  return `${glob.startsWith('/') ? '**' : ''}${glob}${needsQuery ? '{,?**}' : ''}`;
}

function lineOf(step: Step, text: (value: string) => string): string {
  const locator = `page.locator(${quoted(step.selector)})`;
  if (step.verb === 'submit') return `await ${locator}.evaluate((form: HTMLFormElement) => form.requestSubmit());`;
  // The verb comes from a page, and goes into code.
  const verb = (['fill', 'selectOption', 'press'] as const).find((known) => known === step.verb);
  return verb && 'value' in step ? `await ${locator}.${verb}(${text(step.value)});` : `await ${locator}.click();`;
}

/** Text with the masks that the tape's streams get, so that the spec holds no secret and expects what the tape gives. */
export function masked(text: string, streams: TapeStream[], redact: Redact): string {
  const carrier: TapeStream = {
    kind: 'http',
    status: 200,
    headers: {},
    headersMs: 0,
    chunks: [{ ms: 0, data: Buffer.from(text) }],
    end: { ms: 0, how: 'complete' },
  };
  const credentials = streams.map((stream) => ({ ...stream, chunks: [] }));
  return bodyOf(redactTape({ streams: [carrier, ...credentials] }, redact).streams[0]!).toString();
}

function literalOf(value: unknown): string {
  if (typeof value === 'string') return quoted(value);
  if (typeof value !== 'object' || value === null) return String(value);
  const entries = Object.entries(value).filter(([, each]) => each !== undefined);
  return `{ ${entries.map(([key, each]) => `${key}: ${literalOf(each)}`).join(', ')} }`;
}

function quoted(text: string): string {
  const escaped = JSON.stringify(text).slice(1, -1);
  return `'${escaped.replace(/\\.|'/g, (part) => (part === "'" ? "\\'" : part === '\\"' ? '"' : part))}'`;
}
