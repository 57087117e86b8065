export { type Linearization, type Model, type Operation, checkLinearizable } from '../linearize/index.js';
export type { Step } from './engine/steps.js';
export type {
  Ctx,
  Invariant,
  Message,
  NodeView,
  Process,
  RecordedOperation,
  Violation,
  World,
} from './engine/types.js';
export type { Invariants } from './options.js';
export { type SimulateOptions, type SimulateResult, simulate } from './simulate.js';
