import { setTimeout as sleep } from 'node:timers/promises';
import { CallbackError } from '../browser/callback.js';
import { encode } from '../format/codec.js';
import { SetupError } from '../format/errors.js';
import { oneOf } from '../format/options.js';
import { MAX_POSITIONS } from '../format/tokens.js';
import type { Breach } from './checks.js';
import { ClientPool } from './client-pool.js';
import { type Client, MAX_BACK_OFF_MS } from './client.js';
import { describeFault } from './describe.js';
import { evidenceOf } from './evidence.js';
import type { Group, Replica } from './group-types.js';
import type { Host } from './host.js';
import type { ModelCheck } from './model-check.js';
import type { Spec } from './options.js';
import { type Fault, type Release, nothingLearned } from './plan.js';
import { replicaOf } from './replica.js';
import { Session } from './session.js';
import { healAll } from './settle.js';
import { Tally } from './tally.js';

/** What a group needs from the test that it runs in. */
export interface GroupScene {
  /** Shows `body` as one step, whose time does not count against the test's. */
  step<T>(title: string, body: () => Promise<T>): Promise<T>;
  /** Attaches the evidence, and gives the error to throw. */
  failure(report: { check: string; message: string; story: string[]; detail?: string; trace: string }): Promise<Error>;
}

// There is no run without faults to learn this from.
const ASSUMED_SYNC_MS = 100;
const RETURN_LIMIT_MS = 3000;

export class ScriptedGroup implements Group<unknown, unknown> {
  clients: Replica<unknown>[] = [];
  private readonly session: Session;
  private readonly story: string[] = [];
  private readonly model?: ModelCheck;
  private isChecked = false;

  constructor(
    host: Host,
    spec: Spec,
    private readonly scene: GroupScene,
  ) {
    const facts = { changesState: true, showsToken: false, removes: false };
    const actions = Object.fromEntries([...spec.actions.keys()].map((name) => [name, { ...facts }]));
    this.session = new Session(
      new ClientPool(host, spec),
      spec,
      // A script has no second run in which to learn that firing a timer early was what broke it.
      { ...nothingLearned(), actions, syncMs: ASSUMED_SYNC_MS, waitsOutBackOff: true },
      new Tally(),
      { purpose: 'confirm' },
    );
    // The model knows nothing of what a test does to a page by itself, so it waits for the first `act`.
    this.model = this.session.model;
    this.session.model = undefined;
  }

  get runId(): string {
    return this.session.cluster.run.runId;
  }

  get doc(): unknown {
    return this.session.cluster.run.doc;
  }

  async start(): Promise<void> {
    const { cluster, spec } = this.session;
    try {
      await cluster.start(spec.clients.map((_, index) => index));
    } catch (error) {
      const cause = await cluster.closeAfter(error);
      throw cause instanceof CallbackError ? new SetupError(cause.message) : cause;
    }
    await sleep(ASSUMED_SYNC_MS);
    await cluster.quiet();
    for (const client of cluster.clients) client.usualStreams = client.link.recovery.streams;
    this.clients = cluster.clients.map((client) => replicaOf(this, client, spec));
  }

  restartServer = (): Promise<void> => this.inject({ kind: 'serverRestart' });

  converge = (): Promise<unknown> =>
    this.scene.step('Heal and converge', async () => {
      await this.failOn(await this.checkpoint());
      this.story.push('all heal and sync');
      return this.session.views[0]?.state;
    });

  check = (): Promise<void> =>
    this.scene.step('Heal and check', async () => {
      if (this.isChecked)
        throw new SetupError('`check` ends a scripted test, and can be called only once. Use `converge` before it.');
      this.isChecked = true;
      await this.failOn(await this.session.finale(await this.checkpoint()));
    });

  inject(...faults: Fault[]): Promise<void> {
    const { cluster, nemesis, actor } = this.session;
    const lines = faults.map(
      (fault) => `${'client' in fault ? `client ${fault.client}` : 'server'}: ${describeFault(fault)}`,
    );
    this.story.push(...lines);
    return this.scene.step(lines.join('; '), async () => {
      await cluster.quiet();
      if (this.session.ledger.edits.length > 0) await actor.glanceAtAll();
      for (const fault of faults) await nemesis.start(fault);
      // After a cut, the test may want to look at the page before it has reconnected.
      await this.catchUp(
        faults
          .filter(({ kind }) => kind === 'reload' || kind === 'newTab')
          .flatMap((fault) => nemesis.clientsOf(fault)),
      );
    });
  }

  heal(client: Client, words: string, fits: (fault: Fault) => boolean, release?: Release): Promise<void> {
    const { cluster, nemesis } = this.session;
    this.story.push(`${client.name}: ${words}`);
    return this.scene.step(this.story.at(-1)!, async () => {
      await cluster.quiet();
      for (const active of nemesis.active.filter(
        ({ fault }) => 'client' in fault && fault.client === client.index && fits(fault),
      )) {
        if (active.fault.kind === 'hold') active.fault.release = release;
        await nemesis.heal(active);
      }
      await nemesis.reconnect();
      await this.catchUp([client]);
    });
  }

  async act(client: Client, action: string, { args, token }: { args?: unknown; token?: string } = {}): Promise<string> {
    const { actor, cluster, ledger, learned, spec } = this.session;
    oneOf([...spec.actions.keys()])(action, 'The action');
    if (spec.actions.get(action)!.args && args === undefined)
      throw new SetupError(`The action "${action}" needs its \`args\`.`);
    this.session.model = this.model;
    // Counting down keeps clear of the tokens that a script from a counterexample names.
    const at = MAX_POSITIONS - 1 - ledger.edits.length;
    if (at < 0) throw new SetupError(`A scripted test can \`act\` at most ${MAX_POSITIONS} times.`);
    const step = {
      kind: 'action',
      at,
      client: client.index,
      action,
      args: args === undefined ? undefined : { value: encode(args, 'args') },
    } as const;
    const { edit, before } = (await actor.act(step, { isStrict: true, token })) ?? {};
    if (!edit)
      throw new SetupError(
        `${client.name} cannot do "${action}" now: its page is not open, it is read-only, or \`when\` is false.`,
      );
    await cluster.quiet();
    const after = await actor.glance(client);
    edit.removes ||= !!before && !!after && actor.tookTokensOut(before, after);
    learned.actions[action]!.showsToken ||= edit.hasToken;
    this.story.push(`${client.name}: ${action}${edit.hasToken ? ` ${JSON.stringify(edit.token)}` : ''}`);
    return edit.token;
  }

  async close(): Promise<void> {
    const { cluster, nemesis, spec } = this.session;
    // `teardown` needs a page that works. If it does not, its own error will say more than ours.
    if (spec.teardown) await healAll(cluster, nemesis).catch(() => {});
    await cluster.close();
  }

  /** What a client sends as it reconnects may be the bug, and its back-off may be longer than the grace. */
  private async checkpoint(): Promise<Breach | undefined> {
    const { cluster, nemesis } = this.session;
    await healAll(cluster, nemesis);
    await this.catchUp(cluster.present, MAX_BACK_OFF_MS);
    return this.session.checkpoint(ASSUMED_SYNC_MS);
  }

  private async catchUp(clients: readonly Client[], limitMs = RETURN_LIMIT_MS): Promise<void> {
    await this.session.cluster.caughtUp(clients, this.session.spec.reconnect ? 0 : limitMs);
  }

  private async failOn(breach: Breach | undefined): Promise<void> {
    if (!breach) return;
    throw await this.scene.failure({
      ...breach,
      story: this.story,
      ...(await evidenceOf(this.session.cluster, breach, true)),
    });
  }
}
