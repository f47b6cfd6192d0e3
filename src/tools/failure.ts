import type { Failure } from '../diagnostics/failure.js';
import { checkKeys } from '../values/check-options.js';
import { vouchFor } from '../values/marks.js';
import { toPlainJson } from '../values/plain-json.js';

export { type Failure, isFailure } from '../diagnostics/failure.js';

/** The options of `fail`. */
export interface FailOptions<Data> {
  /** Details to send to the model after the message. */
  readonly data?: Data;
  /** The underlying error. It is recorded as the call's `error`. The model never sees it. */
  readonly cause?: unknown;
  /** Pass `unknown` if the work may have taken effect, as when a connection broke. Defaults to `failed`. */
  readonly outcome?: 'failed' | 'unknown';
}

/** Return this from a tool to record the call as failed. The model gets `message`, and the run continues. */
export function fail<Data = never>(message: string, options?: FailOptions<Data>): Failure<Data> {
  checkKeys('fail', options, { data: 1, cause: 1, outcome: 1 }, 'never-throw');
  const failure: Failure<Data> = vouchFor({ __onrecordFailure: true, message, ...options });
  // A failure can be nested in a larger result, as by `Promise.all`. `toJSON` keeps its cause from the model there too.
  return Object.defineProperty(failure, 'toJSON', {
    value: () => toPlainJson({ error: message, data: options?.data }),
  });
}
