import { messageOf } from '../../values/errors.js';
import type { Stop } from '../loop.js';

/** A model call that failed, and whether another try could go better. */
export interface Fault extends Stop {
  readonly error: unknown;
  readonly retryable: boolean;
  readonly retryAfterMs?: number | undefined;
}

/** The fields of the AI SDK's `APICallError`, read by name so that any release of it will do. */
interface ProviderError {
  readonly isRetryable?: unknown;
  readonly statusCode?: unknown;
  readonly responseHeaders?: Readonly<Record<string, string | undefined>>;
}

function fieldsOf(error: unknown): ProviderError {
  return typeof error === 'object' && error !== null ? error : {};
}

function retryAfterMs({ responseHeaders: headers = {} }: ProviderError): number | undefined {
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

/** @param midway The provider had taken the request and begun to answer, so the request itself was fine. */
export function faultOf(error: unknown, midway: boolean): Fault {
  const fields = fieldsOf(error);
  const { isRetryable, statusCode } = fields;
  const accepted = midway || (typeof statusCode === 'number' && statusCode < 300);
  const status = wasTurnedDown(error) ? ` with HTTP ${statusCode}` : '';
  return {
    reason: 'model_error',
    message: `The model call failed${status}: ${messageOf(error)}`,
    error,
    retryable: isRetryable === true || (accepted && !wasTurnedDown(error)),
    retryAfterMs: retryAfterMs(fields),
  };
}
