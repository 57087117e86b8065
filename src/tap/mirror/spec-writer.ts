import { redactUrl } from '../../format/redact-url.js';
import type { Tape, TapeStream } from '../../format/tape.js';
import { asDelivered } from '../replay/delivered.js';
import { type Redact, maskerFor, redactTape } from '../tape/redact.js';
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

/** A test that does again what happened in the renderer, and expects what it shows now; and its tape. */
export function specOf({ title, tapeName, script, shown, redact }: SpecInput): { spec: string; tape: Tape } {
  const showings = script.showings.filter(({ take }) => tapeOfTakes([take]).streams.length > 0);
  const streams = showings.map(({ take }): TapeStream => {
    const stream = take.received;
    // The renderer saw the connection break where the source's tab went.
    return take.state === 'cut' ? { ...stream, end: { ...stream.end, how: 'reset' } } : stream;
  });
  // The spec holds no secret, and expects what the tape gives.
  const masked = maskerFor({ streams }, redact);
  const text = (value: string): string => quoted(masked(value));
  const routes = [...new Set(showings.map(({ route }) => route))];
  const nameOf = (route: Route): string => (routes.length > 1 ? `replay${routes.indexOf(route) + 1}` : 'replay');
  const lastOf = (route: Route): number => showings.findLastIndex((showing) => showing.route === route);
  // A socket's messages follow no request, so the spec itself sends each at its place among the actions.
  const stepped = routes.filter((route) =>
    showings.some((showing, index) => showing.route === route && streams[index]!.kind === 'websocket'),
  );

  const replays = routes.map((route) => {
    const own = showings.filter((showing) => showing.route === route);
    const faults = own.at(-1)!.faults.map((fault) => (own.length > 1 ? { ...fault, stream: lastOf(route) } : fault));
    const options = [
      ...addressesOf(route, own),
      ...(stepped.includes(route) ? ["speed: 'manual'"] : script.isTimed ? [] : ['speed: Infinity']),
      ...(faults.length > 0 ? [`faults: [${faults.map(literalOf).join(', ')}]`] : []),
    ];
    return `const ${nameOf(route)} = await tap.replay(page, tape, { ${options.join(', ')} });`;
  });
  const entries = [...script.entries, ...script.open.map((what) => ({ what, chunks: script.chunks }))];
  const steps = entries.flatMap(({ what, chunks }, index) => [
    ...stepped.flatMap((route) => {
      const due = (chunks.get(route) ?? 0) - (entries[index - 1]?.chunks.get(route) ?? 0);
      return due > 0 ? `await ${nameOf(route)}.next(${due});` : [];
    }),
    ...('verb' in what ? [lineOf(what, text)] : isAwaited(what) ? [`await ${nameOf(what.route)}.done();`] : []),
  ]);
  /** A stepped replay is only done after its last stream: the next may be open already, and wait for `next()`. */
  function isAwaited(showing: Showing): boolean {
    return (
      showings.includes(showing) && (!stepped.includes(showing.route) || showing === showings[lastOf(showing.route)])
    );
  }
  const checks = shown.map(({ selector, texts }) => {
    const lines = texts.map((each) => text(each.replace(/\s+/g, ' ')));
    const expected = lines.length === 1 ? lines[0] : `[${lines.join(', ')}]`;
    return `await expect(page.locator(${text(selector)})).toHaveText(${expected}, { useInnerText: true });`;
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
  // After a fault that ends a stream, a replay takes the next request for a retry. So earlier responses go on the tape
  // as the renderer got them: redacted first, since a fault may leave half of a secret.
  const played = redactTape({ streams }, redact).streams.map((stream, index) => {
    const { route, faults } = showings[index]!;
    return index === lastOf(route) ? stream : asDelivered(stream, faults);
  });
  return { spec, tape: { streams: played } };
}

function addressesOf({ endpoint }: Route, showings: Showing[]): string[] {
  const from = globOf(
    String(endpoint.from),
    showings.map(({ take }) => new URL(take.feed.stream.url!)),
  );
  const url = globOf(
    String(endpoint.to),
    showings.map((showing) => showing.url),
  );
  return [`from: ${quoted(from)}`, `url: ${quoted(url)}`];
}

/** The mirror's globs match on any origin and with any query; those of `tap.replay` have to say so. */
function globOf(glob: string, urls: URL[]): string {
  const needsQuery = urls.some(({ search }) => search) && !glob.includes('?');
  return `${glob.startsWith('/') ? '**' : ''}${glob}${needsQuery ? '{,?**}' : ''}`;
}

function lineOf(step: Step, text: (value: string) => string): string {
  const locator = `page.locator(${text(step.selector)})`;
  if (step.verb === 'submit') return `await ${locator}.evaluate((form: HTMLFormElement) => form.requestSubmit());`;
  // The verb comes from a page, and goes into code.
  const verb = (['fill', 'selectOption', 'press'] as const).find((known) => known === step.verb);
  return verb && 'value' in step ? `await ${locator}.${verb}(${text(step.value)});` : `await ${locator}.click();`;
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
