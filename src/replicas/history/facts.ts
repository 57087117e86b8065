import type { Json } from '../../format/codec.js';
import { type Edit, type Read, countIn, homeIn, needsHome, placeOfTarget } from './edit.js';
import { type Event, JOINER_LANE, type Instant, type PageThrew, SERVER_LANE } from './events.js';
import { type Learned, learnedOf } from './learned.js';
import { State } from './state.js';
import { type Exchange, Traffic } from './traffic.js';

/** What is known of the app besides its history. It is plain JSON, and a trace holds it. */
export interface Premises {
  learned: Learned;
  durable: boolean;
  lastWriteWins: boolean;
  /** A test may have used its pages in ways that the history does not show. */
  isScripted?: boolean;
}

export interface FaultFacts {
  id: number;
  kind: string;
  disturbs: string[];
  began: Instant;
  /** For a fault that does not last, the same as `began`. */
  healed?: Instant;
  endpoints: Set<string>;
  hasFired: boolean;
}

/** The facts about one client, or the server. */
export class Lane {
  readonly traffic = new Traffic();
  readonly reads: Read[] = [];
  /** Why its last read failed, if it did. */
  readError?: string;
  /** Each fault that could touch it, and each time that its page reloaded itself. */
  readonly disturbances: Instant[] = [];
  /** The index of each event after which its first tab loaded anew. */
  readonly firstTabLoads: number[] = [];
  /** The tab in front: 0 for its first, and for a second one the index of the event that opened it. */
  tab = 0;
  readonly said: { how: 'console' | 'dialog'; text: string; index: number }[] = [];
  stuck?: Instant & { error?: string };
  /** The state of its next read. */
  state?: State;
  /** The index of the first of its last reads that all show the same. */
  unchangedSince = 0;
  /** Its edits that the next read speaks for. */
  watched: Edit[] = [];

  constructor(readonly id: string) {}
}

/** All that follows from a history, event by event. It depends on nothing else, and reads no clock. */
export class Facts {
  length = 0;
  readonly lanes = new Map<string, Lane>();
  readonly edits: Edit[] = [];
  readonly faults: FaultFacts[] = [];
  readonly checkpoints: (Instant & { reads: Read[] })[] = [];
  readonly errors: (PageThrew & { at: Instant; isHandled?: boolean })[] = [];
  readonly ignored: { check: string; subject: string; tokens?: string[]; index: number }[] = [];
  /** The index of the event with which each page ended. */
  readonly endedPages = new Map<number, number>();
  /** Endpoints that had a request open while the checks passed, as a long poll does. */
  readonly longPolls = new Set<string>();
  /** When the plan was over. */
  end?: Instant;
  messageCount = 0;
  private readonly states = new Map<Json, State>();
  private readonly exchanges = new Map<number, Exchange>();
  private readonly messages = new Map<
    number,
    { exchange: Exchange; isUp: boolean; tokens: string[]; isHeartbeat?: boolean }
  >();

  constructor(readonly premises: Premises) {}

  static of(premises: Premises, events: readonly Event[]): Facts {
    const facts = new Facts(premises);
    for (const event of events) facts.add(event);
    return facts;
  }

  lane(id: string): Lane {
    if (!this.lanes.has(id)) this.lanes.set(id, new Lane(id));
    return this.lanes.get(id)!;
  }

  /** The last read of each client that can be read, in their order, and then the server's. */
  get reads(): Read[] {
    const lanes = [...this.lanes.values()].sort((one, other) => (one.id < other.id ? -1 : 1));
    return lanes.flatMap(({ reads, readError }) => (readError === undefined && reads.at(-1)) || []);
  }

  get readsWithoutJoiner(): Read[] {
    return this.reads.filter(({ lane }) => lane !== JOINER_LANE);
  }

  /** The index of the first event of a segment: of all that lies between two checkpoints. */
  startOf(segment: number): number {
    return segment === 0 ? 0 : (this.checkpoints[segment - 1]?.index ?? Infinity);
  }

  /** Whether a fault touched the client in a segment, by default the one under way. */
  isDisturbed(lane: string, segment = this.checkpoints.length): boolean {
    const last = this.lane(lane).disturbances.findLast(({ index }) => index < this.startOf(segment + 1));
    return !!last && last.index >= this.startOf(segment);
  }

  /** Whether an edit that goes by a request has yet to leave its author. */
  isUnsent({ lane, action, began, givenToken }: Edit): boolean {
    const { sent, exchanges } = this.lane(lane).traffic;
    const { sendsToken, writes = [] } = learnedOf(this.premises.learned, action);
    if (sendsToken) return !sent.has(givenToken);
    const mayBeIts = (each: Exchange): boolean => each.began.index > began.index && writes.includes(each.endpoint);
    return writes.length > 0 && !exchanges.some(mayBeIts);
  }

  /** Whether an edit's tab had closed by then, with no page loading since that could find the edit in storage. */
  awaitsLoad({ lane, page, began }: Edit, by = Infinity): boolean {
    const hasLoaded = this.lane(lane).firstTabLoads.some((index) => index > began.index && index < by);
    return (this.endedPages.get(page) ?? Infinity) < by && !hasLoaded;
  }

  add(event: Event): void {
    const at = { index: this.length++, t: event.t };
    switch (event.type) {
      case 'action':
        return this.addEdit({
          ...event,
          began: at,
          segment: this.checkpoints.length,
          tab: this.lane(event.lane).tab,
          givenToken: event.token,
          after: [],
          sharesReads: !!event.isInHalves,
          sightings: [],
        });
      case 'actionEnd':
        return this.endEdit(event, at);
      case 'stuck':
        this.lane(event.lane).stuck = { ...at, error: event.error };
        return;
      case 'state': {
        const { value } = event;
        if (!this.states.has(value)) this.states.set(value, new State(value));
        this.lane(event.lane).state = this.states.get(value);
        return;
      }
      case 'read': {
        const { page, began, settled, error } = event;
        const lane = this.lane(event.lane);
        lane.readError = error;
        if (error === undefined) this.addRead(lane, { ...at, lane: lane.id, page, began, settled, state: lane.state! });
        return;
      }
      case 'join':
        if (event.isLate) this.lane(event.lane).disturbances.push(at);
        return this.lane(event.lane).traffic.pageBegan(at, 1);
      case 'unload': {
        const lane = this.lane(event.lane);
        this.endedPages.set(event.page, at.index);
        if (event.bySelf) lane.disturbances.push(at);
        if (event.tabs === 1 && lane.tab === 0) lane.firstTabLoads.push(at.index);
        lane.tab = event.tabs === 1 ? 0 : lane.tab || at.index;
        return lane.traffic.pageBegan(at, event.tabs);
      }
      case 'fault': {
        const { id, fault: kind, disturbs, lasts } = event;
        const healed = lasts ? undefined : at;
        this.faults.push({ id, kind, disturbs, began: at, healed, endpoints: new Set(), hasFired: false });
        for (const lane of disturbs) this.lane(lane).disturbances.push(at);
        return;
      }
      case 'fired': {
        const fault = this.faults.findLast(({ id }) => id === event.id)!;
        fault.hasFired = true;
        if (event.endpoint) fault.endpoints.add(event.endpoint);
        return;
      }
      case 'heal': {
        const fault = this.faults.findLast(({ id }) => id === event.id)!;
        fault.healed = at;
        for (const lane of fault.disturbs) this.lane(lane).traffic.recoveryStart = at.t;
        return;
      }
      case 'error':
        this.errors.push({ ...event, at });
        return;
      case 'errorHandled':
        for (const error of this.errors) error.isHandled ||= error.id === event.id;
        return;
      case 'log':
        if (event.source) this.lane(event.lane!).said.push({ how: event.source, text: event.text, index: at.index });
        return;
      case 'checkpoint':
        return this.passCheckpoint(at);
      case 'end':
        this.end = at;
        return;
      case 'ignored':
        this.ignored.push({ ...event, index: at.index });
        return;
      default:
        return this.addTraffic(event, at);
    }
  }

  private addEdit(edit: Edit): void {
    const lane = this.lane(edit.lane);
    const last = lane.reads.at(-1);
    edit.before = last?.page === edit.page ? last : undefined;
    edit.targetPlace = placeOfTarget(edit);
    lane.watched = [...lane.watched.filter(({ after, error }) => after.length === 0 && error === undefined), edit];
    if (lane.watched.length > 1) for (const each of lane.watched) each.sharesReads = true;
    this.edits.push(edit);
  }

  private endEdit({ id, token, error }: { id: number; token?: string; error?: string }, at: Instant): void {
    const edit = this.edits.findLast((each) => each.id === id)!;
    if (error === undefined) edit.completed = at;
    edit.error = error;
    if (token === undefined || token === edit.token) return;
    Object.assign(edit, { token, sightings: [], shown: undefined, shownByOther: undefined });
  }

  private addRead(lane: Lane, read: Read): void {
    const previous = lane.reads.at(-1);
    lane.reads.push(read);
    if (lane.id === SERVER_LANE) return;
    const isNew = previous?.state !== read.state || previous.page !== read.page;
    if (previous?.state.text !== read.state.text) lane.unchangedSince = read.index;
    for (const edit of this.edits) {
      if (isNew || edit.sightings.length === 0) this.sight(edit, read, previous);
      if (read.settled && edit.lane === lane.id) this.noteSettled(edit, read);
    }
    for (const edit of lane.watched) {
      const isAfter = edit.completed && edit.completed.index < read.began && edit.page === read.page;
      if (isAfter && edit.after.at(-1)?.state.text !== read.state.text) edit.after.push(read);
    }
  }

  private sight(edit: Edit, read: Read, previous?: Read): void {
    const isAuthor = edit.lane === read.lane;
    if (edit.sightings.length === 0) {
      if (read.state.countOf(edit.token) === 0) return;
      if (needsHome(edit)) {
        // Only its author's state tells which of several places is the id's own.
        if (!isAuthor) return;
        edit.home = homeIn(read.state, edit, learnedOf(this.premises.learned, edit.action).tokenPlaces ?? []);
        if (!edit.home) return;
      }
    }
    const isShown = countIn(read.state, edit) > 0;
    const last = edit.sightings.findLast((each) => each.read.lane === read.lane);
    const isOnNewPage = isShown && last?.read.page !== read.page;
    if (isShown === !!last?.isShown && !isOnNewPage) return;
    edit.sightings.push({ read, previous, isShown });
    if (isShown && isAuthor) edit.shown ??= read;
    else if (isShown) edit.shownByOther ??= read;
  }

  private noteSettled(edit: Edit, read: Read): void {
    const since = edit.shown ?? edit.after[0];
    // `settled` was asked before this read, so it vouches only for what had been shown by then.
    if (!since || since.index >= read.began || since.page !== read.page || this.endedPages.has(read.page)) return;
    // A token that shows only later is not vouched for by what came before it.
    if (!edit.shown && edit.sightings.length > 0) return;
    if (!edit.settled || edit.settled.index < since.index) edit.settled = read;
    // A counter may be back at the same value with another edit in this one's place.
    const isShown = edit.shown ? countIn(read.state, edit) > 0 : this.lane(read.lane).unchangedSince <= since.index;
    if (isShown && (edit.settledWhileShown?.index ?? -1) < since.index) edit.settledWhileShown = read;
  }

  private passCheckpoint(at: Instant): void {
    const { reads } = this;
    for (const edit of this.edits) {
      const showing = edit.sightings.length > 0 ? reads.filter(({ state }) => countIn(state, edit) > 0) : [];
      const isAgreed = showing.length === 0 || showing.length === reads.length;
      edit.atCheckpoint = isAgreed
        ? { isKept: showing.length > 0, isAlone: reads.length === 1, index: at.index }
        : undefined;
      if (edit.segment < this.checkpoints.length || edit.shownByOther) continue;
      const { traffic } = this.lane(edit.lane);
      edit.mayArriveLate =
        !edit.completed ||
        reads.length === 1 ||
        this.awaitsLoad(edit) ||
        (this.isDisturbed(edit.lane) && traffic.lacksStream(this.premises.learned.streams)) ||
        traffic.unfinishedWrites.some(
          ({ began, endpoint, isOwn, tokens }) =>
            (isOwn || tokens.length > 0) &&
            !this.longPolls.has(endpoint) &&
            // An outbox sends in order, so an earlier write may keep it from leaving.
            (began.index > edit.began.index || this.isUnsent(edit)),
        );
    }
    this.checkpoints.push({ ...at, reads });
    for (const lane of this.lanes.values()) {
      lane.watched = [];
      // A client that has yet to connect again is not over its fault.
      if (lane.disturbances.length > 0 && lane.traffic.lacksStream(this.premises.learned.streams))
        lane.disturbances.push(at);
      for (const { endpoint, status } of lane.traffic.open) if (status === undefined) this.longPolls.add(endpoint);
    }
  }

  private addTraffic(event: Event, at: Instant): void {
    if (event.type === 'connect') {
      const exchange = { ...event, tokens: [...event.tokens], began: at, answerBytes: 0 };
      this.exchanges.set(event.id, exchange);
      this.lane(event.lane).traffic.began(exchange);
    } else if (event.type === 'answer' || event.type === 'close') {
      const exchange = this.exchanges.get(event.id)!;
      const { traffic } = this.lane(exchange.lane);
      if (event.type === 'answer') traffic.answered(exchange, event.status, event.isStream, at);
      else traffic.ended(exchange, event.by, at, this.isDisturbed(exchange.lane));
    } else if (event.type === 'send') {
      const exchange = this.exchanges.get(event.connection)!;
      const message = {
        exchange,
        isUp: event.to === SERVER_LANE,
        tokens: event.tokens ?? [],
        isHeartbeat: event.isHeartbeat,
      };
      this.messageCount++;
      this.messages.set(event.id, message);
      if (message.isUp) this.lane(exchange.lane).traffic.messageSent(exchange, message.tokens, at);
      // A body that we cannot read is compressed, and nobody compresses a bare acknowledgement.
      else exchange.answerBytes += event.bytes ?? Infinity;
    } else if (event.type === 'hold' || event.type === 'deliver') {
      const { exchange, isUp, tokens, isHeartbeat } = this.messages.get(event.id)!;
      const { traffic } = this.lane(exchange.lane);
      if (event.type === 'hold') traffic.lastHeld[isUp ? 'up' : 'down'] = at;
      else if (isUp) traffic.messageDelivered(exchange, tokens, at);
      else if (!exchange.failed && !isHeartbeat) traffic.arrivals.push(at);
    }
  }
}
