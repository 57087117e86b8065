import type { FaultTunings } from '../types.js';
import type { FaultDefinition, Trait } from './definition.js';
import { NETWORK_FAULTS } from './network.js';
import { PAGE_FAULTS } from './page.js';
import { SERVER_FAULTS } from './server.js';
import { TRAP_FAULTS } from './traps.js';

export const FAULTS = { ...NETWORK_FAULTS, ...PAGE_FAULTS, ...TRAP_FAULTS, ...SERVER_FAULTS } satisfies {
  [Name in keyof FaultTunings]: { tuning: FaultTunings[Name] };
};

export type FaultName = keyof FaultTunings;

export const FAULT_NAMES = Object.keys(FAULTS) as FaultName[];

/** One fault, as a plan has it. One of the server's has no `client`. */
export type Fault = {
  [Name in FaultName]: { kind: Name; client?: number } & Parameters<(typeof FAULTS)[Name]['describe']>[0];
}[FaultName];

export function definitionOf(kind: FaultName): FaultDefinition<Record<string, unknown>, unknown> {
  return FAULTS[kind] as FaultDefinition<Record<string, unknown>, unknown>;
}

export function hasTrait(kind: FaultName | 'action', trait: Trait): boolean {
  return kind !== 'action' && FAULTS[kind].traits.includes(trait);
}

export function faultsThat(trait: Trait): FaultName[] {
  return FAULT_NAMES.filter((name) => hasTrait(name, trait));
}

export function describeFault(fault: Fault): string {
  return definitionOf(fault.kind).describe(fault);
}
