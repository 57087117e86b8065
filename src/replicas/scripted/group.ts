import type { Page } from '@playwright/test';
import { SetupError } from '../../base/errors.js';
import { aListOf, anInteger, anObject, fields, oneOf } from '../../base/options.js';
import { MAX_POSITIONS } from '../../base/tokens.js';
import { CallbackError } from '../../browser/callback.js';
import { decode, encode } from '../../format/codec.js';
import { validated } from '../../format/schema.js';
import type { Violation } from '../checks/check.js';
import { type Fault, describeFault, hasTrait } from '../faults/index.js';
import type { Release } from '../faults/network.js';
import { type Learned, learnedOf } from '../history/learned.js';
import { type Spec, canRestart } from '../options.js';
import { describeAction, subjectOfStep } from '../plan/describe.js';
import { type ActionStep, type Pace, type ReplicasPlan, emptyPlan } from '../plan/plan.js';
import { targetInWords } from '../run/act.js';
import type { Client } from '../run/client.js';
import { evidenceOf } from '../run/evidence.js';
import { lastChecks } from '../run/last-checks.js';
import { ASSUMED_SYNC_MS, STREAM_RETURN_MS } from '../run/limits.js';
import { LiveRun } from '../run/live-run.js';
import { checkpoint, doAction, finishAction, healAll, healFaults, join, startFault } from '../run/moves.js';
import { readOrThrow, tryReadSettled } from '../run/read.js';
import { undecidedOf } from '../run/run-plan.js';
import { Runs } from '../run/runs.js';
import { SecondOpinion } from '../run/second-opinion.js';
import type { Worlds } from '../run/world.js';
import { assumed, checkpointAndLearn } from './learning.js';
import { faultsFrom, replicaOf } from './replica.js';
import type { ActStep, Group, LaunchOptions, Replica } from './types.js';
import { watchAuthors } from './watch.js';

/** What a group needs from the test that it runs in. */
export interface GroupScene {
  /** Shows `body` as one step, whose time does not count against the test's. */
  step<T>(title: string, body: () => Promise<T>): Promise<T>;
  /** Attaches the evidence, and gives the error to throw. */
  failure(report: {
    check: string;
    message: string;
    story: string[];
    detail?: string;
    hint?: string;
    trace: string;
  }): Promise<Error>;
}

/** A scripted test's clients. Each of its calls is one move of the interpreter that campaigns use. */
export class ScriptedGroup implements Group<unknown, unknown> {
  clients: Replica<unknown>[] = [];
  private readonly run: LiveRun;
  private readonly reruns: Runs;
  private readonly secondOpinion: SecondOpinion;
  /** It is the script of a counterexample, and waits and skips just as that plan did. */
  private readonly isReplay: boolean;
  /** The last move said what is to follow it. */
  private isPaced = false;
  private isChecked = false;
  private stopWatching?: () => Promise<void>;

  constructor(
    worlds: Worlds,
    spec: Spec,
    private readonly scene: GroupScene,
    private readonly options: LaunchOptions = {},
  ) {
    const aClient = anInteger(0, spec.clients.length - 1);
    fields({ clients: aListOf(aClient), late: aListOf(anInteger(1, spec.clients.length - 1)), learned: anObject })(
      options,
      'launch',
    );
    this.reruns = new Runs(worlds, spec);
    this.secondOpinion = new SecondOpinion(this.reruns);
    this.isReplay = options.learned !== undefined;
    const learned = this.isReplay ? revived(options.learned) : assumed(spec);
    // A script cannot be run again to see whether firing a timer early was what broke it.
    const fires = this.isReplay ? 'backOffs' : 'none';
    this.run = new LiveRun(worlds.make({ seed: 0 }), spec, learned, {
      purpose: 'confirm',
      fires,
      isScripted: !this.isReplay,
    });
    // The model knows nothing of what a test does to a page by itself, so it waits for the first `act`.
    if (!this.isReplay) this.run.user.model = undefined;
  }

  get runId(): string {
    return this.run.world.run.runId;
  }

  get doc(): unknown {
    return this.run.world.run.doc;
  }

  async start(): Promise<void> {
    const { run } = this;
    const { clients = [...run.spec.clients.keys()], late } = this.options;
    try {
      await run.start([...new Set([0, ...clients])], late);
    } catch (error) {
      const cause = await run.closeAfter(error);
      throw cause instanceof CallbackError ? new SetupError(cause.message) : cause;
    }
    this.clients = run.clients.map((client) => this.replicaOf(client));
    if (this.isReplay) return this.failOn(await checkpoint(run));
    await run.clock.sleep(ASSUMED_SYNC_MS);
    await run.quiet();
    run.learned.streams = Math.min(...run.present.map(({ traffic }) => traffic.streams.length));
  }

  restartServer = async (...args: unknown[]): Promise<void> =>
    this.inject(...faultsFrom('serverRestart', undefined, args));

  timePasses = async (...args: unknown[]): Promise<void> => this.inject(...faultsFrom('timePasses', undefined, args));

  converge = (): Promise<unknown> =>
    this.scene.step('Heal and converge', async () => {
      await this.failOn(await this.checkpoint());
      this.run.story.push('all heal and sync');
      return this.run.clients[0]!.lastState;
    });

  check = (): Promise<void> =>
    this.scene.step('Heal and check', async () => {
      if (this.isChecked)
        throw new SetupError('`check` ends a scripted test, and can be called only once. Use `converge` before it.');
      this.isChecked = true;
      await this.failOn(await lastChecks(this.run, await this.checkpoint()));
    });

  async close(): Promise<void> {
    const { run } = this;
    await this.stopWatching?.();
    // `teardown` needs a page that works. If it does not, its own error will say more than ours.
    if (run.spec.teardown) await healAll(run).catch(() => {});
    await run.close().finally(() => this.reruns.close());
  }

  private async checkpoint(): Promise<Violation | undefined> {
    await this.stopWatching?.();
    const violation = await (this.isReplay ? checkpoint(this.run) : checkpointAndLearn(this.run, this.secondOpinion));
    const reason = violation ? undefined : undecidedOf(this.run);
    if (reason) throw new SetupError(`The checks cannot tell: ${reason}. Call \`converge\` after fewer actions.`);
    return violation;
  }

  private replicaOf(client: Client): Replica<unknown> {
    return replicaOf(client.index, {
      page: () => client.device.page as Page,
      read: () => readOrThrow(this.run, client),
      open: () => this.move(`${client.name}: first opens`, undefined, () => this.open(client)),
      act: (...args) => this.act(client, ...args),
      finish: () => this.move(`${client.name}: finishes its action`, undefined, () => finishAction(this.run, client)),
      inject: (faults, pace) => this.inject(faults, pace),
      heal: (words, fits, release) => this.heal(client, words, fits, release),
    });
  }

  private move(words: string, pace: Pace | undefined, body: () => Promise<void>): Promise<void> {
    this.run.story.push(words);
    return this.scene.step(words, () => this.amidTest(pace, body));
  }

  /** Before and after a move, the test may use a page by itself, or wait for something to show. */
  private async amidTest<T>(pace: Pace | undefined, move: () => Promise<T>): Promise<T> {
    const { run, isPaced, isReplay } = this;
    if (isReplay) return move();
    await this.stopWatching?.();
    this.isPaced = pace !== undefined;
    if (!isPaced) await run.quiet();
    if (!isPaced && run.facts.edits.length > 0) await tryReadSettled(run);
    const result = await move();
    await this.stopWatching?.();
    this.stopWatching = watchAuthors(run);
    return result;
  }

  private async open(client: Client): Promise<void> {
    if (client.status !== 'unopened')
      throw new SetupError(
        `${client.name} has been opened already. Only one that \`launch\` lists as \`late\` has not.`,
      );
    await join(this.run, client);
  }

  private inject(faults: Fault[], pace?: Pace): Promise<void> {
    const { run } = this;
    const words = faults.map((fault) => `${subjectOfStep(fault)}: ${describeFault(fault)}`).join('; ');
    return this.move(words, pace, async () => {
      for (const fault of faults) {
        const obstacle =
          fault.kind === 'serverRestart' && !canRestart(run.spec)
            ? 'there is no `server.command` or `server.restart`'
            : run.faults.obstacle(fault);
        if (obstacle && !this.isReplay)
          throw new SetupError(
            `Cannot start ${fault.kind}${fault.client === undefined ? '' : ` on client ${fault.client}`}: ${obstacle}.`,
          );
        // After a cut, the test may want to look at the page before it has reconnected.
        const staysCut = !this.isReplay && hasTrait(fault.kind, 'needsReconnect');
        await startFault(run, fault, pace ?? (staysCut || fault !== faults.at(-1) ? 'now' : undefined), this.returnMs);
      }
    });
  }

  private heal(client: Client, words: string, fits: (fault: Fault) => boolean, release?: Release): Promise<void> {
    return this.move(`${client.name}: ${words}`, undefined, async () => {
      const healing = this.run.faults.all.filter(({ fault }) => fault.client === client.index && fits(fault));
      for (const { fault } of healing) if (fault.kind === 'hold') fault.release = release ?? fault.release;
      if (healing.length > 0) await healFaults(this.run, healing, this.returnMs);
    });
  }

  private get returnMs(): number {
    if (this.isReplay) return STREAM_RETURN_MS.inPlan;
    return this.run.spec.reconnect ? 0 : STREAM_RETURN_MS.inScript;
  }

  private async act(
    client: Client,
    action: string,
    { args, token, target, targetIndex, pace }: ActStep,
    isLeftUnfinished: boolean,
  ): Promise<string> {
    const { run, isReplay } = this;
    const { spec, facts, learned } = run;
    oneOf([...spec.actions.keys()])(action, 'The action');
    if (spec.actions.get(action)!.args && args === undefined && !isReplay)
      throw new SetupError(`The action "${action}" needs its \`args\`.`);
    if (isLeftUnfinished && !spec.actions.get(action)!.begin && !isReplay)
      throw new SetupError(`The action "${action}" has no \`begin\` and \`finish\`. Use \`act\`.`);
    run.user.model = spec.model;
    // Counting down keeps clear of the tokens that a script from a counterexample names.
    const at = MAX_POSITIONS - 1 - facts.edits.length;
    if (at < 0) throw new SetupError(`A scripted test can \`act\` at most ${MAX_POSITIONS} times.`);
    const drawn = args === undefined ? undefined : { value: encode(args, 'args') };
    const step: ActionStep = { kind: 'action', at, client: client.index, action, args: drawn, targetIndex, pace };
    if (isLeftUnfinished) step.until = MAX_POSITIONS;
    const edit = await this.amidTest(pace, () => doAction(run, step, { isStrict: !isReplay, token, target }));
    if (!edit && isReplay) return token ?? '';
    if (!edit)
      throw new SetupError(
        `${client.name} cannot do "${action}" now: its page is not open, it is read-only, its last action is unfinished, \`when\` is false, or \`targets\` gives none.`,
      );
    if (edit.shown)
      learned.actions = { ...learned.actions, [action]: { ...learnedOf(learned, action), showsToken: true } };
    const targetName = edit.target === undefined ? undefined : targetInWords(decode(edit.target));
    run.story.push(
      `${client.name}: ${describeAction({ ...step, targetName }, learned, edit.token)}${edit.isInHalves ? ', left unfinished' : ''}`,
    );
    return edit.token;
  }

  private async failOn(violation: Violation | undefined): Promise<void> {
    if (!violation) return;
    const { check, message, hint } = violation;
    throw await this.scene.failure({
      check,
      message,
      hint,
      story: this.run.story,
      ...(await evidenceOf(this.run, violation, true)),
    });
  }
}

function revived(learned: unknown): Learned {
  const plan = emptyPlan([0], structuredClone(learned) as Learned);
  return validated<ReplicasPlan>('replicas-plan', plan, 'The option "learned" of launch').learned;
}
