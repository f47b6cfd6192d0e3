import { isMarked } from '../values/marks.js';
import { toPlainText } from '../values/plain-json.js';
import type { CallEnd } from './live/open-call.js';

/** What a tool returns to say that it did not do its job. Make one with `fail`. */
export interface Failure<Data = unknown> {
  readonly __onrecordFailure: true;
  readonly message: string;
  readonly data?: Data;
  readonly cause?: unknown;
  readonly outcome?: 'failed' | 'unknown';
}

/** Whether a tool's result is a `fail(…)`, also after a trip through a saved record. Data that only looks like one is not. */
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
