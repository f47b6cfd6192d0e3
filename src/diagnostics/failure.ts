import { isMarked } from '../values/marks.js';
import { toPlainText } from '../values/plain-json.js';
import type { CallEnd } from './live/open-call.js';

/** A result that marks a tool call as failed, without throwing. Make one with `fail`. */
export interface Failure<Data = unknown> {
  /** Marks the value as a failure. Test for it with `isFailure`. */
  readonly __onrecordFailure: true;
  /** What went wrong. It is sent to the model, and recorded as the call's `errorMessage`. */
  readonly message: string;
  /** Details that are sent to the model after the message. */
  readonly data?: Data;
  /** The underlying error. It is recorded as the call's `error`, and is not sent to the model. */
  readonly cause?: unknown;
  /** `'unknown'` means that the call may have taken effect. Defaults to `'failed'`. */
  readonly outcome?: 'failed' | 'unknown';
}

/**
 * Whether a value came from `fail(…)`, even if it was then saved and revived with a record. Returns false for data that
 * only has the same fields.
 */
export function isFailure(value: unknown): value is Failure {
  return isMarked(value, '__onrecordFailure');
}

const IN_DOUBT = 'may or may not have taken effect';

/** The end of a call that returned a failure. */
export function failureEnd(result: Failure): CallEnd {
  const { message, data, cause } = result;
  const outcome = result.outcome === 'unknown' ? 'unknown' : 'failed';
  const lines = [message];
  if (data !== undefined) lines.push(toPlainText(data));
  if (outcome === 'unknown' && !message.includes(IN_DOUBT)) lines.push(`The call ${IN_DOUBT}.`);
  return { outcome, result, error: cause, errorMessage: message, resultText: lines.join('\n') };
}
