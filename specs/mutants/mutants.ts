import type { Form } from '../../examples/counter/counter-app.js';
import type { Replacement } from '../support/example-server.js';

/** examples/counter in one of its forms, with a bug put in. */
export interface Mutant {
  name: string;
  via: Form;
  replacements: Replacement[];
}

/** Any schedule shows its bug, so its smallest counterexample is known. */
export interface EasyMutant extends Mutant {
  minimum: { check: string; steps: number; clients: number };
}

const inFile = (file: string) => (from: string, to: string) => ({ file, from, to });
export const inApp = inFile('public/app.js');
export const inCounter = inFile('public/counter.js');
export const inLog = inFile('log.mjs');
export const inServer = inFile('server.mjs');
const inTransports = inFile('public/transports.js');

const ALL: Form[] = ['websocket', 'sse', 'polling'];
// All agree on a wrong state, which only the model can tell.
const WRONG_SUM = { check: 'model', steps: 1, clients: 1 };
const ONE_DIFFERS = { check: 'convergence', steps: 1, clients: 2 };
const DIFFERS_FROM_THE_START = { check: 'convergence', steps: 0, clients: 2 };

const firstAmountTimes = (factor: number) =>
  inLog('value: value + amount', `value: value + amount * (revision === 0 ? ${factor} : 1)`);
const shownOffByOne = (field: string) =>
  inApp(`textContent = ${field};`, `textContent = ${field} + Number(user === 'user1');`);

function easy(name: string, forms: Form[], minimum: EasyMutant['minimum'], replacement: Replacement): EasyMutant[] {
  return forms.map((via) => ({ name, via, minimum, replacements: [replacement] }));
}

/** The twenty that ReplicaFuzz is measured on. */
export const EASY_MUTANTS = [
  easy(
    'the first operation is dropped',
    ALL,
    ONE_DIFFERS,
    inLog('this.#applied.add(id);', 'if (this.#applied.add(id).size === 1) continue;'),
  ),
  easy('the first operation counts twice', ALL, WRONG_SUM, firstAmountTimes(2)),
  easy('the first operation has its sign flipped', ALL, WRONG_SUM, firstAmountTimes(-1)),
  easy(
    "one client's writes are ignored",
    ALL,
    ONE_DIFFERS,
    inLog('if (this.#applied.has(id))', "if (this.#applied.has(id) || id.startsWith('user1-'))"),
  ),
  easy(
    'one client is shown a stale value',
    ALL,
    ONE_DIFFERS,
    inCounter(
      'this.confirmed = change;',
      `{
        this.confirmed = this.user === 'user1' ? { ...change, value: this.previousValue ?? 0 } : change;
        this.previousValue = change.value;
      }`,
    ),
  ),
  easy('the first operation adds 0', ['websocket', 'polling'], WRONG_SUM, firstAmountTimes(0)),
  easy(
    "one client's revision is off by one",
    ['websocket', 'polling'],
    DIFFERS_FROM_THE_START,
    shownOffByOne('revision'),
  ),
  easy("one client's value is off by one", ['sse'], DIFFERS_FROM_THE_START, shownOffByOne('value')),
].flat();

/** These work until a fault comes at the right moment. */
export const DEEPER_MUTANTS: Mutant[] = [
  {
    name: 'no catch-up after a reconnect',
    via: 'websocket',
    replacements: [
      inTransports(
        '${path}?since=${counter.confirmed.revision}`);\n    socket.onopen',
        '${path}?since=${socket ? Infinity : 0}`);\n    socket.onopen',
      ),
    ],
  },
  {
    name: 'a retry has no idempotency key',
    via: 'polling',
    replacements: [inLog('if (this.#applied.has(id)) continue;', '')],
  },
  {
    name: 'an unrelated message clears the outbox',
    via: 'websocket',
    replacements: [inCounter('this.pending.filter(({ id }) => id !== change.id)', '[]')],
  },
  {
    name: 'operation ids restart on reload',
    via: 'outbox',
    replacements: [
      inCounter('crypto.randomUUID().slice(0, 8)', '(localStorage.device ??= crypto.randomUUID().slice(0, 8))'),
    ],
  },
  {
    name: 'the outbox is only saved on unload',
    via: 'outbox',
    replacements: [
      inCounter('this.outbox.put(operation);', ''),
      inCounter(
        'this.pending = outbox.load();',
        "this.pending = outbox.load(); addEventListener('pagehide', () => this.pending.forEach(outbox.put));",
      ),
    ],
  },
  {
    name: 'a stale response is applied after a newer one',
    via: 'sse',
    replacements: [inCounter('if (change.revision > this.confirmed.revision) ', '')],
  },
  {
    name: 'the stream resumes without Last-Event-ID',
    via: 'sse',
    replacements: [
      inServer("request.headers['last-event-id'] ?? since", "'last-event-id' in request.headers ? Infinity : since"),
    ],
  },
  {
    name: 'what went into a dead socket is not sent again',
    via: 'websocket',
    replacements: [inTransports('sent = new WeakSet();', 'sent ??= new WeakSet();')],
  },
  {
    name: "a reconnect takes the server's state, and drops unsent edits",
    via: 'websocket',
    replacements: [
      inTransports(
        'socket.onopen = send;',
        'socket.onopen = () => { if (connect.isAgain) { counter.pending = []; counter.onChange(); } connect.isAgain = true; send(); };',
      ),
    ],
  },
  {
    name: 'the server applies only the last operation of a backlog',
    via: 'websocket',
    replacements: [inLog('of operations)', 'of operations.slice(-1))')],
  },
];

export const servedAs = ({ replacements }: Mutant) => ({ example: 'counter', replacements });
export const titleOf = ({ name, via }: Mutant) => `${name} (${via})`;
