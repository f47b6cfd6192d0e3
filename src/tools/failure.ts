import type { Failure } from '../diagnostics/failure.js';
import { checkKeys } from '../values/check-options.js';
import { vouchFor } from '../values/marks.js';
import { toPlainJson } from '../values/plain-json.js';

export { type Failure, isFailure } from '../diagnostics/failure.js';

/** What a failure can carry besides its message. */
export interface FailOptions<Data> {
  /** Details that the model is told as well. */
  readonly data?: Data;
  /** The underlying error. It goes on record as the call's `error`, and the model never sees it. */
  readonly cause?: unknown;
  /** `unknown` says that the work may have taken effect, as when a connection broke. Default `failed`. */
  readonly outcome?: 'failed' | 'unknown';
}

/** Return this from a tool to record the call as failed and tell the model why. The run goes on. */
export function fail<Data = never>(message: string, options?: FailOptions<Data>): Failure<Data> {
  checkKeys('fail', options, { data: 1, cause: 1, outcome: 1 }, 'never-throw');
  const failure: Failure<Data> = vouchFor({ __onrecordFailure: true, message, ...options });
  // Inside a larger result, as from `Promise.all`, it is told like this, and so without its cause.
  return Object.defineProperty(failure, 'toJSON', {
    value: () => toPlainJson({ error: message, data: options?.data }),
  });
}
