import { type TraceEvent, traceText } from '../../src/format/trace.js';
import { parseTrace } from '../../src/format/trace-reader.js';
import { Timeline } from '../../src/viewer/model/timeline.js';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

export const lanes = (...ids: string[]) => ids.map((id) => ({ id, label: id }));
export const timelineOf = (text: string) => new Timeline(parseTrace(text, 'trace.jsonl'));
export const traceOf = (events: TraceEvent[], ids = ['a', 'b']) =>
  traceText({ kind: 'test', lanes: lanes(...ids) }, events);

/** Bob's edit is held, then lost in a cut, and vanishes from his own page when he comes back. */
export function lostEdit(presenceMessages = 3) {
  const presence = Array.from({ length: presenceMessages }, (_, n): TraceEvent[] => [
    { t: 30, type: 'send', id: 100 + n, from: 'alice', to: 'server', label: 'presence', data: { caret: n } },
    { t: 30, type: 'deliver', id: 100 + n },
  ]);
  return traceText({ kind: 'replicas', title: 'notes converge', seed: 7, lanes: lanes('alice', 'server', 'bob') }, [
    { t: 0, type: 'state', lane: 'alice', value: '' },
    { t: 0, type: 'state', lane: 'bob', value: '' },
    { t: 5, type: 'fault', id: 1, fault: 'hold', lanes: ['bob'], text: 'what bob sends is held' },
    { t: 10, type: 'action', lane: 'alice', text: 'types "tok1"', token: 'tok1' },
    { t: 11, type: 'state', lane: 'alice', value: 'tok1' },
    { t: 12, type: 'send', id: 1, from: 'alice', to: 'server', label: 'update', data: { insert: 'tok1' } },
    { t: 13, type: 'deliver', id: 1 },
    { t: 14, type: 'send', id: 2, from: 'server', to: 'bob', label: 'update', data: { insert: 'tok1' } },
    { t: 15, type: 'deliver', id: 2 },
    { t: 16, type: 'state', lane: 'bob', value: 'tok1' },
    { t: 20, type: 'action', lane: 'bob', text: 'types "tok2"', token: 'tok2' },
    { t: 21, type: 'state', lane: 'bob', value: 'tok1 tok2' },
    {
      t: 22,
      type: 'send',
      id: 3,
      from: 'bob',
      to: 'server',
      label: 'update',
      data: { $type: 'bytes', value: btoa('\0\x02tok2') },
    },
    { t: 22, type: 'hold', id: 3 },
    ...presence.flat(),
    { t: 40, type: 'fault', id: 2, fault: 'offline', lanes: ['bob'], text: 'bob goes offline' },
    { t: 40, type: 'drop', id: 3, reason: 'the connection was cut' },
    { t: 41, type: 'heal', id: 1 },
    { t: 45, type: 'log', lane: 'bob', level: 'error', text: 'WebSocket is already closed' },
    { t: 60, type: 'heal', id: 2, text: 'bob is back online' },
    { t: 70, type: 'state', lane: 'bob', value: 'tok1' },
    { t: 80, type: 'screenshot', lane: 'alice', mediaType: 'image/png', base64: PIXEL },
    { t: 80, type: 'screenshot', lane: 'bob', mediaType: 'image/png', base64: PIXEL },
    { t: 80, type: 'violation', check: 'noLostEdit', message: '"tok2" is gone.', lanes: ['bob'], tokens: ['tok2'] },
  ]);
}

/** Five nodes that append to their logs, with a new leader, a partition and a held message now and then. */
export function longRun(size: number) {
  const ids = ['1', '2', '3', '4', '5'];
  const state = { role: 'follower', term: 0, log: [] };
  const events: TraceEvent[] = ids.map((lane) => ({ t: 0, type: 'state', lane, value: state }));
  const become = (t: number, lane: string, role: string, term: number): TraceEvent => ({
    t,
    type: 'patch',
    lane,
    patch: [
      { op: 'replace', path: '/role', value: role },
      { op: 'replace', path: '/term', value: term },
    ],
  });
  for (let t = 0; events.length < size - 1; t++) {
    const term = Math.floor(t / 500) + 1;
    const leader = ids[term % 5]!;
    const others = ids.filter((id) => id !== leader);
    if (t % 500 === 0) events.push(...ids.map((id) => become(t, id, id === leader ? 'leader' : 'follower', term)));
    if (t % 500 === 400) {
      const groups = [[leader], others];
      events.push({ t, type: 'fault', id: term, fault: 'partition', lanes: ids, groups, text: `${leader} is cut off` });
    }
    if (t % 500 === 499) events.push({ t, type: 'heal', id: term });
    const entry = { term, command: t };
    const sends = others.map((to, n) => ({ id: t * 4 + n, from: leader, to, label: 'Append', data: { entry } }));
    events.push(...sends.map((send): TraceEvent => ({ t, type: 'send', ...send })));
    for (const { id, to } of sends) {
      if (t % 500 >= 400) events.push({ t, type: 'drop', id, reason: 'partition' });
      else if (id % 997 === 0) events.push({ t, type: 'hold', id });
      else events.push({ t, type: 'deliver', id });
      if (t % 10 === 0)
        events.push({ t, type: 'patch', lane: to, patch: [{ op: 'add', path: '/log/-', value: entry }] });
    }
  }
  events.length = size - 1;
  events.push({ t: events.at(-1)!.t, type: 'violation', check: 'logMatching', message: 'The logs differ.' });
  return traceOf(events, ids);
}

/** A read that returns what no write gave it. */
export const STALE_READ = traceOf([
  { t: 0, type: 'operation', lane: 'a', text: 'write 1', end: 4, order: 1 },
  { t: 2, type: 'operation', lane: 'b', text: 'read → 1', end: 6, order: 2 },
  { t: 5, type: 'operation', lane: 'a', text: 'write 2' },
  { t: 7, type: 'operation', lane: 'b', text: 'read → 0', end: 9, unplaceable: true },
  { t: 9, type: 'violation', check: 'linearizable', message: 'No order explains read → 0.' },
]);
