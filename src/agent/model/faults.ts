import { messageOf } from '../../values/errors.js';
import type { Stop } from '../loop.js';
import { fieldsOf, tryJson, Wire } from './wire.js';

const OBJECT_ARGUMENTS = 'ObjectArgumentsError';

/** A failed request to a model, and whether a retry could succeed. */
export interface Fault extends Stop {
  readonly error: unknown;
  readonly retryable: boolean;
  readonly retryAfterMs?: number | undefined;
  /** The provider refused the request for its size. */
  readonly tooLarge?: boolean;
  /** The provider refused parts of earlier replies, and the next request goes without them. */
  readonly mended?: boolean;
  /** The replayed run ended with this failure, so no fallback is tried. */
  readonly final?: boolean;
}

// Reads the fields of the AI SDK's `APICallError` by name, so that any release works. The gateway's errors have the
// `APICallError` as their cause.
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

/** Whether the provider rejected the request with an HTTP error, so that it cost nothing. */
export function wasTurnedDown(error: unknown): boolean {
  const { statusCode } = fieldsOf(error);
  return typeof statusCode === 'number' && statusCode >= 400;
}

/** Returns the parsed response body from a provider package's error, if it is JSON. */
export function bodyBehind(error: unknown): unknown {
  return tryJson(fromResponse(error, 'responseBody'));
}

/** Replaces a package's vague "invalid response" error if the cause is known. Returns any other error unchanged. */
export function explained(error: unknown, wire?: Wire): unknown {
  // In a stream, the error has the event as its `value`.
  if (!(wire ?? new Wire(bodyBehind(error) ?? fieldsOf(error).value)).objectArguments) return error;
  const message =
    "The host sent a call's `arguments` as an object, and the provider package takes only JSON text there. Have the host send text, or give the package a `fetch` that converts it.";
  return Object.assign(new Error(message, { cause: error }), { name: OBJECT_ARGUMENTS });
}

/** Describes a failed request. @param midway The reply had begun, so the request itself was valid. */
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
