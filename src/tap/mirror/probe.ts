import { randomBytes } from 'node:crypto';
import type { Locator, Page } from '@playwright/test';
import { readBundle } from '../../base/bundles.js';
import { TIMED_OUT, within } from '../../browser/callback.js';
import { type Session, watchSessions } from '../../browser/sessions.js';
import { noop } from '../noop.js';
import type { Agent, ElementAgent, Report, Role } from './protocol.js';

/** Calls the agent of one frame. Gives nothing if that has gone, as after a navigation. */
export type Ask = <Name extends keyof Agent>(
  method: Name,
  ...args: Parameters<Agent[Name]>
) => Promise<ReturnType<Agent[Name]> | undefined>;

type AfterElements<Method> = Method extends (elements: Element[], ...rest: infer Rest) => unknown ? Rest : never;

// A page that shows a dialog answers nothing until the user does.
const ANSWER_MS = 5000;

/** Our script in the frames of a page, now and after each navigation. */
export class Probe {
  /** Calls the agent of the main frame. */
  ask: Ask = async () => undefined;
  private readonly name = `__playwrightFaults${randomBytes(4).toString('hex')}`;
  private detach = async (): Promise<void> => {};

  private constructor(private readonly page: Page) {}

  static async start(page: Page, role: Role, onReport: (report: Report, ask: Ask) => void): Promise<Probe> {
    const probe = new Probe(page);
    const call = `agent.install(${JSON.stringify(probe.name)}, ${JSON.stringify(role)})`;
    const source = `(() => { ${readBundle('agent.js')}\n${call}; })()`;
    probe.detach = await watchSessions(page, async (session) => {
      if (session.type !== 'page' && session.type !== 'iframe') return;
      if (session.type === 'page') probe.ask = probe.askerIn(session);
      session.on('Runtime.bindingCalled', ({ name, payload, executionContextId }) => {
        if (name !== `${probe.name}Report`) return;
        try {
          onReport(JSON.parse(payload) as Report, probe.askerIn(session, executionContextId));
        } catch {
          // The page's own scripts can call the binding too, with anything.
        }
      });
      await Promise.all([
        session.send('Page.enable'),
        session.send('Runtime.enable'),
        session.send('Runtime.addBinding', { name: `${probe.name}Report` }),
        session.send('Page.addScriptToEvaluateOnNewDocument', { source, runImmediately: true }),
      ]);
    });
    return probe;
  }

  /** Calls the agent with a locator's elements, in their frame. */
  async askAbout<Name extends keyof ElementAgent>(
    locator: Locator,
    method: Name,
    ...args: AfterElements<ElementAgent[Name]>
  ): Promise<ReturnType<ElementAgent[Name]> | undefined> {
    type Agents = Record<string, Record<string, (...args: unknown[]) => unknown> | undefined>;
    const call = locator.evaluateAll(
      (elements, { name, method, args }) => (globalThis as unknown as Agents)[name]?.[method]!(elements, ...args),
      { name: this.name, method: method as string, args: args as unknown[] },
    );
    return (await answerOf(call)) as ReturnType<ElementAgent[Name]> | undefined;
  }

  async stop(): Promise<void> {
    const dispose = `globalThis.${this.name}?.dispose()`;
    await within(1000, Promise.all(this.page.frames().map((frame) => frame.evaluate(dispose).catch(noop))));
    await this.detach();
  }

  private askerIn(session: Session, contextId?: number): Ask {
    return async (method, ...args) => {
      const expression = `globalThis.${this.name}?.${method}(...${JSON.stringify(args)})`;
      const answer = await answerOf(session.send('Runtime.evaluate', { expression, contextId, returnByValue: true }));
      return answer?.result.value as ReturnType<Agent[typeof method]> | undefined;
    };
  }
}

async function answerOf<T>(call: Promise<T>): Promise<T | undefined> {
  const answer = await within(ANSWER_MS, call).catch(noop);
  return answer === TIMED_OUT ? undefined : (answer ?? undefined);
}
