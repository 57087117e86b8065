// Plans as tests write them. A step's position, and so its token, is its index in the list.
export const act = (action: string, client: number, more = {}) => ({ kind: 'action', action, client, ...more });
export const add = (client: number, more = {}) => act('add', client, more);
export const fault = (kind: string, client: number, more = {}) => ({ kind, client, ...more });
export const hold = (client: number, direction: string, more = {}) => fault('hold', client, { direction, ...more });
export const offline = (client: number, more = {}) => fault('offline', client, more);
export const CHECKPOINT = { kind: 'checkpoint' };

/** In place of a run without faults: what it would learn of a list with one socket. */
export function assumedOf(actions: readonly string[]) {
  const habits = actions.map((name) => [name, { changesState: true, showsToken: name === 'add', removes: false }]);
  return { actions: Object.fromEntries(habits), actionMs: 20, syncMs: 20, recoveryMs: 0, streams: 1 };
}

export function planOf(steps: readonly { kind: string }[], clients: number, learned: object): any {
  const placed = steps.map((step, at) => ({ at, ...step }));
  return {
    clients: Array.from({ length: clients }, (_, index) => index),
    steps: placed.filter(({ kind }) => kind !== CHECKPOINT.kind),
    checkpoints: placed.filter(({ kind }) => kind === CHECKPOINT.kind).map(({ at }) => at),
    joins: [],
    learned,
  };
}

/** An outcome and its coverage, flat. `check` is the one that failed, or else the verdict. */
export function resultOf(outcome: any, { lines, warnings }: { lines: string[]; warnings: string[] }) {
  const lineOn = (what: string) => lines.find((line) => line.startsWith(what))?.slice(what.length);
  return {
    ...outcome,
    check: outcome.failure?.check ?? outcome.verdict,
    message: outcome.failure?.message,
    waived: lineOn('Waived: '),
    lessons: lineOn('Learned: '),
    warnings,
  };
}
