/** What a tool returns to say that it did not do its job. Make one with `fail`. */
export interface Failure<Data = unknown> {
  readonly __onrecordFailure: true;
  readonly message: string;
  readonly data?: Data;
  readonly cause?: unknown;
}

/** What a failure can carry besides its message. */
export interface FailOptions<Data> {
  /** Details that the model is told as well. */
  readonly data?: Data;
  /** The underlying error. It goes on record as the call's `error`, and the model never sees it. */
  readonly cause?: unknown;
}

/** Return this from a tool to record the call as failed and tell the model why. The run goes on. */
export function fail<Data = never>(message: string, options?: FailOptions<Data>): Failure<Data> {
  return { __onrecordFailure: true, message, ...options };
}

/** Whether a tool's result is a `fail(…)`, also after a trip through a saved record. */
export function isFailure(value: unknown): value is Failure {
  return typeof value === 'object' && value !== null && (value as Partial<Failure>).__onrecordFailure === true;
}
