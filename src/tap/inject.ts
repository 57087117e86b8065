import { randomBytes } from 'node:crypto';
import { type Session, hasDocument } from '../browser/sessions.js';
import { noop } from './noop.js';

/** Runs in a page or a worker, so it can use nothing from outside itself. It may return a function that takes orders. */
export type Script<Report, Order> = (tell: (report: Report) => void) => ((order: Order) => unknown) | void;

/** One document or worker that has the script. */
export interface Realm<Order> {
  /** As the browser knows it. Empty if it does not say. */
  readonly origin: string;
  /** Aborted once the document or worker is no more. */
  readonly gone: AbortSignal;
  /** Resolves when the order has been carried out, or the realm has gone. */
  give(order: Order): Promise<unknown>;
}

export interface Injection<Order> {
  ready: Promise<unknown>;
  /** Keeps the script from new documents, and gives a last order to those that have it. A busy one delays this. */
  stop(order: Order): Promise<unknown>;
}

/** Runs a script in each document or worker of a session, ahead of their own. A Content Security Policy has no say in it. */
export function inject<Report, Order>(
  session: Session,
  script: Script<Report, Order>,
  onReport: (report: Report, realm: Realm<Order>) => void,
): Injection<Order> {
  const name = `__playwrightFaults${randomBytes(4).toString('hex')}`;
  const realms = new Map<number, Realm<Order> & { leaving: AbortController }>();
  const leave = (id: number): unknown => (realms.get(id)?.leaving.abort(), realms.delete(id));
  const leaveAll = (): void => [...realms.keys()].forEach(leave);

  session.on('Runtime.executionContextCreated', ({ context: { id, uniqueId, origin, auxData } }) => {
    if (hasDocument(session) && !auxData?.isDefault) return;
    const leaving = new AbortController();
    const give = (order: Order): Promise<unknown> => {
      const expression = `globalThis[Symbol.for('${name}')]?.(${JSON.stringify(order)})`;
      return session
        .send('Runtime.evaluate', { expression, uniqueContextId: uniqueId, awaitPromise: true })
        .catch(noop);
    };
    leave(id);
    realms.set(id, { origin: URL.canParse(origin) ? new URL(origin).origin : '', leaving, gone: leaving.signal, give });
  });
  session.on('Runtime.executionContextDestroyed', ({ executionContextId }) => leave(executionContextId));
  session.on('Runtime.executionContextsCleared', leaveAll);
  void session.closed.then(leaveAll);
  session.on('Runtime.bindingCalled', ({ name: called, payload, executionContextId }) => {
    const realm = realms.get(executionContextId);
    if (called === name && realm) onReport(JSON.parse(payload) as Report, realm);
  });

  const source = `(${launch.toString()})('${name}', ${script.toString()})`;
  const enabled = [session.send('Runtime.enable'), session.send('Runtime.addBinding', { name })];
  const added = hasDocument(session)
    ? Promise.all([
        session.send('Page.enable'),
        session.send('Page.addScriptToEvaluateOnNewDocument', { source, runImmediately: true }),
      ]).then(([, script]) => script)
    : session.send('Runtime.evaluate', { expression: source }).then(() => undefined);

  async function stop(order: Order): Promise<unknown> {
    const script = await added;
    if (script) await session.send('Page.removeScriptToEvaluateOnNewDocument', script);
    return Promise.all([...realms.values()].map((realm) => realm.give(order)));
  }
  return { ready: Promise.all([...enabled, added]), stop: (order) => stop(order).catch(noop) };
}

/** Runs in the page. The binding is taken away, so that only the script can report. */
function launch(name: string, script: Script<unknown, unknown>): void {
  const binding = Reflect.get(globalThis, name) as ((json: string) => void) | undefined;
  Reflect.deleteProperty(globalThis, name);
  // A worklet has no WebSocket, nor anything else that a script of ours is for.
  if (!binding || !('WebSocket' in globalThis)) return;
  const { stringify } = JSON;
  const obey = script((report) => binding(stringify(report)));
  if (obey) Object.defineProperty(globalThis, Symbol.for(name), { value: obey });
}
