import { within } from './callback.js';
import { type Session, hasDocument } from './sessions.js';

const WORLD = 'playwrightFaultsWorkerErrors';
// The page may be busy, and even be waiting for the worker.
const MAX_HOLD_MS = 1000;

/** Lines and columns count from 0. */
interface Place {
  url?: string;
  lineNumber: number;
  columnNumber: number;
}

/** Reports an error, and returns the way to give it a description with more of the stack. */
type Report = (description: string) => (fuller: string) => void;

/**
 * The exceptions of dedicated workers. One goes up through each worker above it to the window, and any handler on the
 * way may cancel it. A worker's own session tells of some that were cancelled, of its children's again, and of none
 * once it is ending. So the window says which count, and the worker only adds the stack.
 */
export class WorkerErrors {
  private readonly listening = new WeakMap<Session, Promise<unknown>>();
  /** Both by the place that threw, since either can come first. */
  private readonly descriptions = new Map<string, string>();
  private readonly reported = new Map<string, ReturnType<Report>>();

  constructor(private readonly report: Report) {}

  /** A page with no worker pays nothing. */
  async watch(worker: Session): Promise<unknown> {
    const owner = windowOf(worker);
    if (!owner) return;
    if (!this.listening.has(owner)) this.listening.set(owner, this.listen(owner));
    return within(MAX_HOLD_MS, this.listening.get(owner)!);
  }

  describe(place: Place, description: string): void {
    if (!/\n\s+at /.test(description)) return;
    this.descriptions.set(nameOf(place), description);
    this.reported.get(nameOf(place))?.(description);
  }

  private listen(session: Session): Promise<unknown> {
    session.on('Runtime.bindingCalled', ({ name, payload }) => {
      if (name !== WORLD) return;
      const { message, ...place } = JSON.parse(payload) as Place & { message: string };
      const describe = this.report(`${message.replace(/^Uncaught /, '')}\n  at ${nameOf(place)}`);
      this.reported.set(nameOf(place), describe);
      describe(this.descriptions.get(nameOf(place)) ?? '');
    });
    const source = `(${tellOfErrors.toString()})(${WORLD})`;
    return Promise.all([
      session.send('Page.enable'),
      session.send('Runtime.addBinding', { name: WORLD, executionContextName: WORLD }),
      session.send('Page.addScriptToEvaluateOnNewDocument', { source, worldName: WORLD, runImmediately: true }),
    ]);
  }
}

/** The page or frame that a dedicated worker's exceptions go up to. */
export function windowOf({ type, parent }: Session): Session | undefined {
  if (type !== 'worker' || !parent) return undefined;
  return hasDocument(parent) ? parent : windowOf(parent);
}

function nameOf({ url = '', lineNumber, columnNumber }: Place): string {
  return `${url}:${lineNumber + 1}:${columnNumber + 1}`;
}

/** Runs in a world of its own, which the page cannot see and which does not get the errors of the page's scripts. */
function tellOfErrors(tell: (json: string) => void): void {
  function onError(event: Event): void {
    if (!(event instanceof ErrorEvent) || !event.isTrusted || event.message.startsWith('ResizeObserver')) return;
    const { message, filename: url, lineno, colno } = event;
    const json = JSON.stringify({ message, url, lineNumber: lineno - 1, columnNumber: colno - 1 });
    // The page's handlers come after this one.
    setTimeout(() => event.defaultPrevented || tell(json));
  }
  const listen = (): void => addEventListener('error', onError, true);
  listen();
  // `document.open()`, which `page.setContent` calls, erases all listeners.
  new MutationObserver(listen).observe(document, { childList: true });
}
