// Reads Porcupine's test histories, which stay outside the project.
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const folder = fileURLToPath(new URL('../../../shared/data/linearizability/', import.meta.url));
export const isAbsent = !existsSync(folder);
export const WHY_SKIPPED = '../shared/data/linearizability is absent';

const register = {
  initial: 'nil',
  step(state, { input: { op, args }, output, pending }) {
    if (op === 'write') return { state: args[0] };
    if (op === 'read') return pending || output.type === 'fail' || output.args[0] === state ? { state } : null;
    const matches = state === args[0];
    return pending || matches === (output.type === 'ok') ? { state: matches ? args[1] : state } : null;
  },
};

const store = {
  initial: '',
  partition: (input) => input.key,
  step(state, { input: { op, args }, output }) {
    if (op === 'get') return output.args[0] === state ? { state } : null;
    return { state: op === 'put' ? args[0] : state + args[0] };
  },
};

function jepsenEvent(line) {
  const [, process, type, op, value] = /(\d+)\s+:(\w+)\s+:(\w+)\s+(.*)$/.exec(line);
  return { process, type, op, args: value.match(/[\w-]+/g) };
}

function storeEvent(line) {
  const [, process, type, op, key, value] = /(\d+), :type :(\w+), :f :(\w+), :key "(.*)", :value "?(.*?)"?}/.exec(line);
  return { process, type, op, key, args: [value] };
}

function historyOf(events) {
  const history = [];
  const running = new Map();
  events.forEach((event, time) => {
    if (event.type === 'invoke') running.set(event.process, history.push({ input: event, start: time }) - 1);
    else if (event.type !== 'info') Object.assign(history[running.get(event.process)], { output: event, end: time });
  });
  return history;
}

export function publishedHistories() {
  const verdicts = JSON.parse(readFileSync(`${folder}verdicts.json`, 'utf8'));
  return Object.entries(verdicts).map(([file, isLinearizable]) => {
    const [model, eventOf] = file.startsWith('kv/') ? [store, storeEvent] : [register, jepsenEvent];
    const lines = readFileSync(folder + file, 'utf8')
      .trim()
      .split('\n');
    const verdict = isLinearizable ? 'linearizable' : 'not-linearizable';
    return { file, model, history: historyOf(lines.map(eventOf)), verdict };
  });
}
