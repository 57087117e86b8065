import { builtinModules } from 'node:module';

const CLOCK = 'The real clock differs from run to run. Use ctx.now().';
const RANDOM = 'This differs from run to run. Use ctx.random() or ctx.randomInt().';
const TIMER = 'This runs outside simulated time. Use ctx.setTimer().';
const ASYNC = 'Handlers are synchronous. Keep what you wait for in the state, and go on in a later handler.';
const OUTSIDE = 'Protocol code does no I/O. Use ctx.send(), ctx.log() and the persistent fields.';
const MACHINE = 'This differs between machines, or between versions of Node.';

const GLOBALS = {
  [CLOCK]: ['performance', 'Temporal'],
  [RANDOM]: ['crypto'],
  [TIMER]: ['setTimeout', 'setInterval', 'setImmediate', 'queueMicrotask', 'requestAnimationFrame'],
  [ASYNC]: ['Promise'],
  [OUTSIDE]: [
    'fetch',
    'WebSocket',
    'EventSource',
    'XMLHttpRequest',
    'Worker',
    'BroadcastChannel',
    'MessageChannel',
    'localStorage',
    'sessionStorage',
    'indexedDB',
    'console',
    'process',
    'require',
    'globalThis',
    'global',
    'window',
  ],
  [MACHINE]: ['Intl', 'WeakRef', 'FinalizationRegistry', 'navigator'],
};

const SYNTAX = {
  'NewExpression[callee.name="Date"][arguments.length=0]': CLOCK,
  'CallExpression[callee.name="Date"]': CLOCK,
  ':function[async=true]': ASYNC,
  AwaitExpression: ASYNC,
  ImportExpression: OUTSIDE,
  '[operator=/^\\*\\*=?$/]': `${MACHINE} Multiply or shift.`,
  'MemberExpression[property.name=/^(toLocale|localeCompare)/]': MACHINE,
};

const PURE_MODULES = /^(node:)?(assert|buffer|util)(\/|$)/;

/** A flat config of core rules. It names no files: spread it into an entry that does. */
const config: { name: string; rules: Record<string, ['error', ...unknown[]]> } = {
  name: 'playwright-faults/deterministic',
  rules: {
    'no-restricted-globals': [
      'error',
      ...Object.entries(GLOBALS).flatMap(([message, names]) => names.map((name) => ({ name, message }))),
    ],
    'no-restricted-properties': [
      'error',
      { object: 'Date', property: 'now', message: CLOCK },
      { object: 'Math', property: 'random', message: RANDOM },
      { object: 'Math', property: 'pow', message: `${MACHINE} Multiply or shift.` },
    ],
    'no-restricted-imports': [
      'error',
      ...[...new Set(builtinModules.flatMap((name) => (name.startsWith('node:') ? name : [name, `node:${name}`])))]
        .filter((name) => !PURE_MODULES.test(name))
        .map((name) => ({ name, message: OUTSIDE })),
    ],
    'no-restricted-syntax': ['error', ...Object.entries(SYNTAX).map(([selector, message]) => ({ selector, message }))],
  },
};

export default config;
