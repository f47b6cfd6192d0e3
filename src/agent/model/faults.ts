import { messageOf } from '../../values/errors.js';
import type { Stop } from '../loop.js';
import { fieldsOf, tryJson, Wire } from './wire.js';

const OBJECT_ARGUMENTS = 'ObjectArgumentsError';

/** A model call that failed, and whether another try could go better. */
export interface Fault extends Stop {
  readonly error: unknown;
  readonly retryable: boolean;
  readonly retryAfterMs?: number | undefined;
  /** The provider refused the request for its size. */
  readonly tooLarge?: boolean;
  /** The provider refused parts of earlier replies, and the next request goes without them. */
  readonly mended?: boolean;
  /** It is how a replayed run ended, so no other model is asked. */
  readonly final?: boolean;
}

// The fields of the AI SDK's `APICallError` are read by name, so that any release of it will do. The gateway's errors
// have it as their cause.
function fromResponse(error: unknown, key: 'responseHeaders' | 'responseBody'): unknown {
  const fields = fieldsOf(error);
  return fields[key] ?? fieldsOf(fields.cause)[key];
}

function retryAfterMs(error: unknown): number | undefined {
  const headers = fieldsOf(fromResponse(error, 'responseHeaders')) as Readonly<Record<string, string | undefined>>;
  const after = headers['retry-after'] ?? '';
  const readings = [
    Number.parseFloat(headers['retry-after-ms'] ?? ''),
    after.trim() ? Number(after) * 1000 : Number.NaN,
    Date.parse(after) - Date.now(),
  ];
  const ms = readings.find(Number.isFinite);
  return ms === undefined ? undefined : Math.max(0, ms);
}

/** Whether the provider turned the request down with an HTTP error, so that it cost nothing. */
export function wasTurnedDown(error: unknown): boolean {
  const { statusCode } = fieldsOf(error);
  return typeof statusCode === 'number' && statusCode >= 400;
}

/** The body of the response that a package made an error of, if it is JSON. */
export function bodyBehind(error: unknown): unknown {
  return tryJson(fromResponse(error, 'responseBody'));
}

/** An error that names the cause, where a package could only say that the response is not valid. */
export function explained(error: unknown, wire?: Wire): unknown {
  // In a stream, the error has the event as its `value`.
  if (!(wire ?? new Wire(bodyBehind(error) ?? fieldsOf(error).value)).objectArguments) return error;
  const message =
    "The host sent a call's `arguments` as an object, and the provider package takes only JSON text there. Have the host send text, or give the package a `fetch` that converts it.";
  return Object.assign(new Error(message, { cause: error }), { name: OBJECT_ARGUMENTS });
}

/** @param midway The provider had taken the request and begun to answer, so the request itself was fine. */
export function faultOf(error: unknown, midway: boolean): Fault {
  const { isRetryable, statusCode, name } = fieldsOf(error);
  const accepted = midway || (typeof statusCode === 'number' && statusCode < 300);
  const status = wasTurnedDown(error) ? ` with HTTP ${statusCode}` : '';
  return {
    reason: 'model_error',
    message: `The model call failed${status}: ${messageOf(error)}`,
    error,
    retryable: isRetryable === true || (accepted && !wasTurnedDown(error) && name !== OBJECT_ARGUMENTS),
    retryAfterMs: retryAfterMs(error),
  };
}
