import type { Connection, Direction } from '../../wire/observer.js';
import type { Heal, Scene } from '../faults/definition.js';
import { type Fault, definitionOf, describeFault, hasTrait } from '../faults/index.js';
import { SERVER_LANE } from '../history/events.js';
import type { History } from '../history/history.js';
import type { Client } from './client.js';

export interface ActiveFault {
  /** That of its event. */
  id: number;
  fault: Fault;
  /** On the history's clock. */
  startedAt: number;
  heal?: Heal;
}

/** Starts and heals the faults of one run, and records them. */
export class ActiveFaults {
  readonly all: ActiveFault[] = [];

  constructor(
    private readonly history: History,
    private readonly clients: readonly Client[],
    private readonly scene: Omit<Scene, 'client'>,
  ) {}

  clientsOf({ client }: Fault): Client[] {
    return this.clients.filter(({ index }) => client === undefined || client === index);
  }

  /** Why the fault cannot start now, if so. */
  obstacle(fault: Fault): string | undefined {
    const clients = this.clientsOf(fault);
    if (clients.length === 0) return 'the client is not in this run';
    return clients.map((client) => definitionOf(fault.kind).obstacle?.(client)).find(Boolean);
  }

  /** Gives the id of its event. */
  async start(fault: Fault): Promise<number> {
    const { history } = this;
    const { kind } = fault;
    const clients = this.clientsOf(fault);
    const disturbs = clients.map(({ lane }) => lane);
    const lanes = hasTrait(kind, 'ofServer') ? [SERVER_LANE] : disturbs;
    const lasts = !hasTrait(kind, 'instant');
    const active: ActiveFault = { id: history.nextId(), fault: { ...fault }, startedAt: history.now };
    history.add({ type: 'fault', id: active.id, fault: kind, lanes, disturbs, text: describeFault(fault), lasts });
    if (hasTrait(kind, 'firesAtOnce')) history.add({ type: 'fired', id: active.id });
    for (const client of clients) {
      client.link.isDisturbed = true;
      client.needsReconnect ||= hasTrait(kind, 'needsReconnect');
    }
    this.all.push(active);
    active.heal = await definitionOf(kind).start(active.fault, { ...this.scene, client: clients[0]! });
    if (!lasts) this.all.splice(this.all.indexOf(active), 1);
    return active.id;
  }

  async heal(active: ActiveFault): Promise<void> {
    if (!this.all.includes(active)) return;
    this.history.add({ type: 'heal', id: active.id });
    // Healing may be what makes it fire, as when silent connections are killed.
    await active.heal?.();
    this.all.splice(this.all.indexOf(active), 1);
    for (const client of this.clientsOf(active.fault)) client.resume();
  }

  /** A second tab goes last, since its `open` may be waiting on the other faults. */
  async healAll(): Promise<void> {
    const isTab = ({ fault }: ActiveFault): number => Number(fault.kind === 'newTab');
    for (const active of this.all.toSorted((one, other) => isTab(one) - isTab(other))) await this.heal(active);
  }

  hasFired({ id }: Pick<ActiveFault, 'id'>): boolean {
    return this.history.facts.faults.some((fault) => fault.id === id && fault.hasFired);
  }

  /** A client's link tells that a fault of this kind has had an effect. */
  noteTouched(client: Client, kind: string, { endpoint }: Connection, direction?: Direction): void {
    const fitting = this.all.filter(
      ({ fault }) =>
        fault.kind === kind &&
        fault.client === client.index &&
        (!direction || !('direction' in fault) || fault.direction === direction),
    );
    const isTrap = fitting.some(({ fault }) => hasTrait(fault.kind, 'trap'));
    for (const { id } of isTrap ? fitting.filter((each) => !this.hasFired(each)).slice(0, 1) : fitting) {
      const known = this.history.facts.faults.findLast((fault) => fault.id === id)!;
      if (!known.endpoints.has(endpoint)) this.history.add({ type: 'fired', id, endpoint });
    }
  }
}
