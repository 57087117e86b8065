import * as fc from 'fast-check';
import { type Form, FORMS, counterApp } from '../../examples/counter/counter-app.js';
import type { Replacement } from '../support/example-server.js';
import { inApp, inCounter, inLog, inServer } from './mutants.js';
import type { Options, Served } from './support.js';

/** An app with no bug: whatever a campaign reports on it is a false alarm. */
export interface CorrectApp {
  name: string;
  served: Served;
  options: Options;
}

const DEBOUNCED = [inApp('  send();', '  clearTimeout(send.timer); send.timer = setTimeout(send, 500);')];

// Up to 100 ms before it acts on a message, and up to 100 ms more before each client hears of it.
const LATE = [
  inServer(
    'const logs =',
    'const late = () => new Promise((go) => setTimeout(go, Math.random() * 100));\nconst logs =',
  ),
  inServer('log.apply(await json(request));', '{ const sent = await json(request); await late(); log.apply(sent); }'),
  inServer('JSON.stringify(log.since(since));', 'JSON.stringify(log.since(since)); await late();'),
  inServer('(data) => log.apply(JSON.parse(data))', '(data) => late().then(() => log.apply(JSON.parse(data)))'),
  inLog(
    'follow(revision, listener) {',
    `follow(revision, tell) {
      let told;
      const listener = (changes) => {
        const due = new Promise((go) => setTimeout(go, Math.random() * 100));
        told = Promise.all([told, due]).then(() => tell(changes));
      };`,
  ),
];

// An amount of 0 wipes the value out, so that the order of operations matters.
const RESETTING = [
  inLog('value: value + amount', 'value: amount && value + amount'),
  inCounter('=> sum + amount', '=> amount && sum + amount'),
];

function resettingApp(via: Form): Options {
  const app: Options = counterApp(via);
  const { add } = app.actions as any;
  return {
    ...app,
    actions: { add, reset: { ...add, args: fc.constant(0), removes: true } },
    model: {
      initial: app.model!.initial,
      apply: ({ value, revision }, { args }: any) => ({ value: args && value + args, revision: revision + 1 }),
    },
  };
}

const settledApp = (via: Form): Options => ({
  ...counterApp(via),
  settled: async (page) => (await page.getByRole('status').textContent()) === 'Saved',
});

function counter(name: string, via: Form, replacements: Replacement[], app: (via: Form) => Options = counterApp) {
  return { name: `${name} (${via})`, served: { example: 'counter', replacements }, options: app(via) };
}

export const NOTES: CorrectApp = {
  name: 'the notes, with every text action',
  served: { example: 'notes', env: { BINDING: 'correct' } },
  options: {
    open: (page, { runId }) => page.goto(`/notes/${runId}`),
    editor: (page) => page.getByRole('textbox'),
  },
};

export const CORRECT_APPS: CorrectApp[] = [
  ...FORMS.map((via) => counter('the counter', via, [])),
  NOTES,
  counter('a page that debounces by 500 ms', 'websocket', DEBOUNCED),
  counter('a page that debounces by 500 ms, with `settled`', 'outbox', DEBOUNCED, settledApp),
  counter('a server that is 0 to 200 ms late', 'websocket', LATE),
  counter('a server that is 0 to 200 ms late', 'sse', LATE),
  counter('a server that is 0 to 200 ms late, with `settled`', 'polling', LATE, settledApp),
  counter('a counter with a reset', 'websocket', RESETTING, resettingApp),
  counter('a counter with a reset', 'sse', RESETTING, resettingApp),
];
