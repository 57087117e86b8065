import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { SSE, startSite, streaming } from '../../tap/support.js';

export interface Bug {
  app: string;
  library: string;
  buggy: string;
  fixed: string;
  /** What its two versions are imported from, if that is not `<app>-<version>`. Empty if the fix is an option. */
  packages?: { buggy?: string; fixed?: string };
  /** The buttons that a user would name as actions which must not change the result. */
  buttons?: string[];
}

export const BUGS: Bug[] = [
  { app: 'ollama', library: 'ollama', buggy: '0.6.0', fixed: '0.6.1' },
  { app: 'eventsource-parser', library: 'eventsource-parser', buggy: '3.0.3', fixed: '3.0.5' },
  { app: 'openai-lines', library: 'openai', buggy: '4.28.4', fixed: '4.28.5' },
  { app: 'openai-relay', library: 'openai', buggy: '4.83.0', fixed: '4.84.0' },
  { app: 'sse', library: 'sse.js', buggy: '0.6.1', fixed: '2.0.2' },
  {
    app: 'chat-switch',
    library: 'ai/react',
    buggy: '2.2.20',
    fixed: '@ai-sdk/react 4.0.192',
    packages: { buggy: 'chat-switch-buggy/react', fixed: 'chat-switch-fixed' },
    buttons: ['Next chat'],
  },
  { app: 'hidden-tab', library: 'fetch-event-source', buggy: '2.0.1', fixed: 'with openWhenHidden', packages: {} },
];

export const FOLDER = fileURLToPath(new URL('.', import.meta.url));

const ANSWER = `Here is a plan for a weekend in Zürich. On Saturday, walk the old town and take the boat across the lake.
On Sunday, go up the Uetliberg: it can be 5 °C colder there, so bring a jacket.
Have a good trip 🙂`;
const PIECES = ANSWER.match(/\s*\S+/g)!;
const NDJSON = { 'content-type': 'application/x-ndjson' };

const completion = (content: string) => ({
  object: 'chat.completion.chunk',
  choices: [{ index: 0, delta: { content } }],
});
const asciiJson = (value: object) =>
  JSON.stringify(value, null, 1).replace(
    /[^\n -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
/** SSE gives each line of a payload a data line of its own. */
const event = (payload: string, ending: string) =>
  `${payload
    .split('\n')
    .map((line) => `data: ${line}${ending}`)
    .join('')}${ending}`;

const UI_EVENTS = [
  { type: 'start' },
  { type: 'text-start', id: '1' },
  ...PIECES.map((delta) => ({ type: 'text-delta', id: '1', delta })),
  { type: 'text-end', id: '1' },
  { type: 'finish' },
].map((part) => event(JSON.stringify(part), '\n'));

/** One app on one version of its library, with a back end that streams whole events, as they all do on a laptop. */
export async function startApp({ app, library, packages }: Bug, version: 'buggy' | 'fixed') {
  const from = packages ? packages[version] : `${app}-${version}`;
  const { outputFiles } = await build({
    absWorkingDir: FOLDER,
    entryPoints: [`apps/${app}.js`],
    alias: from ? { [library]: from } : {},
    define: { IS_FIXED: String(version === 'fixed'), 'process.env.NODE_ENV': '"production"' },
    minify: true,
    bundle: true,
    format: 'esm',
    write: false,
  });
  const site = await startSite();
  const html = '<!doctype html><meta charset="utf-8"><body><script type="module" src="/app.js"></script>';
  Object.assign(site.routes, {
    '/': streaming([html], 0, { 'content-type': 'text/html' }),
    '/app.js': streaming([outputFiles[0].contents], 0, { 'content-type': 'text/javascript' }),
    '/api/chat': streaming(
      [...PIECES, ''].map(
        (content) => `${JSON.stringify({ message: { role: 'assistant', content }, done: !content })}\n`,
      ),
      5,
      NDJSON,
    ),
    // With CRLF, as Python's sse-starlette sends it.
    '/api/notes': streaming(
      PIECES.map((text) => event(text, '\r\n')),
      5,
      SSE,
    ),
    // A gateway that indents its JSON and escapes it to ASCII, as Python does. Both 4.28 releases also garble a split
    // character, which is the fourth bug; with raw UTF-8 here, the search would stop at that one.
    '/api/v1/chat/completions': streaming(
      [...PIECES.map((text) => asciiJson(completion(text))), '[DONE]'].map((data) => event(data, '\n')),
      5,
      SSE,
    ),
    '/api/words': streaming(
      PIECES.map((text) => `event: word\n${event(JSON.stringify({ text }), '\n')}`),
      5,
    ),
    '/api/relay': streaming(
      PIECES.map((text) => `${JSON.stringify(completion(text))}\n`),
      5,
      NDJSON,
    ),
  });
  // The old `useChat` takes plain text, and the new one a protocol of its own.
  if (app === 'chat-switch')
    site.routes['/api/chat'] =
      version === 'buggy'
        ? streaming(PIECES, 5, { 'content-type': 'text/plain; charset=utf-8' })
        : streaming(UI_EVENTS, 5);
  return site;
}
