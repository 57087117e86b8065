/** The sequential behaviour that a history is judged against. */
export interface Model<S, I, O> {
  initial: S;
  /** The state after the operation, or null if it is not possible here. It must not change `state`. */
  step(state: S, operation: { input: I; output?: O; pending: boolean }): { state: S } | null;
  /** Operations with different keys are independent, and each key starts from `initial`. */
  partition?(input: I): string;
}

export interface Operation<I, O> {
  input: I;
  output?: O;
  start: number;
  /** Without it the operation is pending: it takes effect later or never. Equal times are concurrent. */
  end?: number;
}

export interface Linearization {
  verdict: 'linearizable' | 'not-linearizable' | 'unknown';
  /** The verdict in plain words. */
  explanation: string;
  /** Indices into the history: a valid order, key after key, or the order that got furthest. */
  order: number[];
  /** The index of the operation that no order can place. */
  unplaceable?: number;
  /** The operations around that one, as a trace for `playwright-faults view`. */
  jsonl?: string;
}

export interface AsyncModel<S, I, O> extends Omit<Model<S, I, O>, 'step'> {
  step(...args: Parameters<Model<S, I, O>['step']>): { state: S } | null | Promise<{ state: S } | null>;
}

export interface OrderedOperation<I, O> extends Operation<I, O> {
  /**
   * Indices of operations with the same key that come before this one, if they take effect at all. Transitive, also
   * through a pending operation that is left out.
   */
  after?: number[];
}
