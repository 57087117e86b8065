import { CallbackError } from '../browser/callback.js';
import type { Failed, RunOptions } from '../search/driver.js';
import { brokenInvariant } from '../search/invariants.js';
import { Actor } from './actor.js';
import * as checks from './checks.js';
import type { Breach } from './checks.js';
import type { ClientPool } from './client-pool.js';
import { Cluster } from './cluster.js';
import { evidenceOf } from './evidence.js';
import { type Edit, Ledger } from './ledger.js';
import { ModelCheck } from './model-check.js';
import { Nemesis } from './nemesis.js';
import type { Spec } from './options.js';
import type { Learned, ReplicasPlan } from './plan.js';
import { FULL_PATIENCE_MS, type Waits, healAll, settle } from './settle.js';
import { stillSyncs } from './still-syncs.js';
import type { Tally } from './tally.js';
import { type Unreadable, type View, isView } from './view.js';

const SHORT_GRACE_MS = 120;
const SHORT_PATIENCE_MS = 600;
const CHECKPOINT_CHECKS = ['recovers', 'convergence', 'noLostEdit', 'noDuplicateEdit'];

/** One run of a campaign: its clients, its edits, and the checks in their order. */
export class Session {
  readonly cluster: Cluster;
  readonly nemesis: Nemesis;
  readonly ledger: Ledger;
  readonly actor = new Actor(this);
  model?: ModelCheck;
  /** What all showed when the checks were last made. */
  views: View[] = [];
  /** When they were read, on the clock of `performance.now()`. */
  settledAt = 0;
  /** The steps carried out, in plain words. */
  readonly story: string[] = [];
  /** How many of the ledger's edits are the plan's own, once `stillSyncs` adds more. */
  private plannedEditCount?: number;

  constructor(
    pool: ClientPool,
    readonly spec: Spec,
    readonly learned: Learned,
    tally: Tally,
    readonly options: RunOptions,
  ) {
    this.cluster = new Cluster(pool, spec, tally, learned, options.stage);
    this.nemesis = new Nemesis(this.cluster);
    this.ledger = new Ledger(spec.durable);
    if (spec.model && spec.checks.model) this.model = new ModelCheck(spec.model, this.ledger);
  }

  /** A candidate gets shorter ones. The replay for the report keeps its grace, since its states are shown. */
  get waits(): Waits {
    const { graceMs } = this.spec;
    const { syncMs } = this.learned;
    if (this.options.purpose !== 'shrink' && !this.options.stage)
      return { graceMs, patienceMs: FULL_PATIENCE_MS, leastMs: 0 };
    const patienceMs = Math.min(FULL_PATIENCE_MS, SHORT_PATIENCE_MS + 2 * (syncMs + this.learned.recoveryMs));
    if (this.options.stage) return { graceMs, patienceMs, leastMs: 0 };
    return { graceMs: Math.min(graceMs, SHORT_GRACE_MS + 2 * syncMs), patienceMs, leastMs: 0 };
  }

  /** An edit may be on its way that no check would miss yet. */
  private get mayHideEdits(): boolean {
    const { cluster, ledger } = this;
    const hasUnshown = ledger.edits.some(({ segment, hasToken }) => segment === ledger.segment && !hasToken);
    return hasUnshown || cluster.clients.some(({ isDisturbed }) => isDisturbed);
  }

  private get slowestRecoveryMs(): number {
    return Math.round(Math.max(0, ...this.cluster.clients.map(({ link }) => link.recovery.slowestMs)));
  }

  get plannedEdits(): Edit[] {
    return this.ledger.edits.slice(0, this.plannedEditCount);
  }

  get work(): { steps: number; actions: number } {
    return {
      steps: this.story.length,
      actions: this.plannedEdits.filter(({ hasToken, hasChangedState }) => hasToken || hasChangedState).length,
    };
  }

  /** Heals all faults, and waits for the checks on states to hold. */
  async checkpoint(leastMs = this.mayHideEdits ? this.learned.syncMs : 0): Promise<Breach | undefined> {
    const { cluster, ledger } = this;
    await healAll(cluster, this.nemesis);
    const { views, breach, lookedAt } = await settle(cluster, (looks) => this.judge(looks), { ...this.waits, leastMs });
    this.views = views;
    this.settledAt = lookedAt;
    if (breach) return breach;

    if (views[0]) this.model?.closeSegment(views[0]);
    ledger.closeSegment(views);
    for (const client of cluster.clients) {
      client.isDisturbed = false;
      client.link.recovery.forgive();
      for (const endpoint of client.unanswered) cluster.longPolls.add(endpoint);
    }
    return undefined;
  }

  /** The checks that end a run, given the result of its last checkpoint. The breach of the first that fails. */
  async finale(atCheckpoint: Breach | undefined): Promise<Breach | undefined> {
    const { cluster, spec, options } = this;
    this.plannedEditCount = this.ledger.edits.length;
    this.countWaivers();
    if (atCheckpoint && CHECKPOINT_CHECKS.includes(atCheckpoint.check)) return atCheckpoint;
    const hunted = options.hunting ?? '';
    const isDone = (breach: Breach | undefined): boolean => options.purpose === 'shrink' && breach?.check === hunted;
    const done = [atCheckpoint, await this.pageError()].find(isDone);
    if (done) return done;

    let outranked = atCheckpoint;
    if (spec.checks.lateJoiner) {
      try {
        await this.step('A late joiner opens', async () => (await cluster.addJoiner()).opening);
      } catch (error) {
        // A joiner that cannot log in must not cost what the run has found.
        const found = error instanceof CallbackError && ((await this.pageError()) ?? atCheckpoint);
        if (found) return found;
        throw error;
      }
      const breach = atCheckpoint ? await this.settleWithoutModel() : await this.checkpoint();
      if (breach && (CHECKPOINT_CHECKS.includes(breach.check) || breach.check === 'lateJoiner')) return breach;
      outranked ??= breach;
    }
    if (options.purpose !== 'search' && [...CHECKPOINT_CHECKS, 'lateJoiner'].includes(hunted)) return undefined;
    if (options.purpose === 'shrink' && hunted !== 'stillSyncs' && hunted !== 'noPageError') return outranked;
    const breach = spec.checks.stillSyncs
      ? await this.step('Each client acts once more', () => stillSyncs(this))
      : undefined;
    return breach ?? (await this.pageError()) ?? outranked;
  }

  /** The first that `ignore` does not know. One that is thrown on every load must not end every run. */
  async pageError(): Promise<Breach | undefined> {
    const errors = this.spec.checks.noPageError ? this.cluster.pageErrors : [];
    for (; errors.length > 0; errors.shift()) {
      const breach = checks.noPageError(errors[0]!);
      if (breach && !(await this.isIgnored(breach))) return breach;
    }
    return undefined;
  }

  async isIgnored({ check, message }: Breach): Promise<boolean> {
    return !!(await this.options.ignore?.({ check, message }));
  }

  async failed(breach: Breach, ran: ReplicasPlan): Promise<Failed<ReplicasPlan>> {
    const { check, message, signature, hint } = breach;
    const evidence = await evidenceOf(this.cluster, breach, this.options.stage !== undefined);
    const plan = {
      ...ran,
      learned: { ...this.learned, recoveryMs: Math.max(this.learned.recoveryMs, this.slowestRecoveryMs) },
    };
    return { verdict: 'fail', ...this.work, failure: { check, message }, plan, signature, hint, ...evidence };
  }

  /** Shows `body` in the report, if this run is for show. */
  step<T>(title: string, body: () => Promise<T>): Promise<T> {
    return this.options.stage ? this.options.stage.step(title, body) : body();
  }

  /** The model or an invariant has failed already, and would only make this wait out its grace again. */
  private async settleWithoutModel(): Promise<Breach | undefined> {
    const { views, breach } = await settle(this.cluster, (looks) => this.judgeStates(looks), this.waits);
    this.views = views;
    return breach;
  }

  private async judge(looks: readonly (View | Unreadable)[]): Promise<Breach | undefined> {
    const views = looks.filter(isView);
    const breach = this.judgeStates(looks) ?? (await this.model?.judge(views));
    if (breach) return breach;
    const ofClients = views.filter(({ client }) => client);
    const broken = await brokenInvariant(
      this.spec.invariants,
      ofClients.map(({ state }) => state),
    );
    return broken && { ...broken, detail: checks.statesOf(ofClients) };
  }

  private judgeStates(looks: readonly (View | Unreadable)[]): Breach | undefined {
    const { ledger } = this;
    const on = this.spec.checks;
    const views = looks.filter(isView);
    for (const view of views) ledger.observe(view);
    const joiner = views.find(({ client }) => client?.isJoiner);
    const others = views.filter((view) => view !== joiner);
    return (
      (on.recovers ? checks.recovers(looks) : undefined) ??
      (on.convergence ? checks.agreement('convergence', others) : undefined) ??
      (on.noLostEdit ? checks.noLostEdit(ledger, others) : undefined) ??
      (on.noDuplicateEdit ? checks.noDuplicateEdit(ledger, others) : undefined) ??
      checks.lateJoiner(others, joiner)
    );
  }

  private countWaivers(): void {
    const { ledger, views } = this;
    const { tally } = this.cluster;
    for (const edit of ledger.edits) if (edit.hasToken || edit.hasChangedState) tally.changingActions.add(edit.action);
    tally.owedTokens += ledger.edits.filter((edit) => edit.hasToken && ledger.isOwed(edit)).length;
    for (const waiver of checks.lostEdits(ledger, views).map((edit) => ledger.lossWaiver(edit)))
      if (waiver) tally.waive(waiver);
    const isGone = ({ token }: { token: string }): boolean => views.some((view) => view.countOf(token) === 0);
    tally.waive(
      'unsaved tokens lost with their page',
      ledger.edits.filter((edit) => edit.hasToken && !ledger.isOwed(edit) && isGone(edit)).length,
    );
    tally.waive(
      'tokens doubled by concurrent removing actions',
      checks.doubledEdits(ledger, views).filter((edit) => ledger.mayBeDoubled(edit)).length,
    );
    if (this.model)
      tally.waive('actions in doubt for the model', ledger.edits.filter((edit) => ledger.isInDoubt(edit)).length);
  }
}
