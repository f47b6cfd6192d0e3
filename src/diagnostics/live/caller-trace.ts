import { processWide } from '../../values/process-wide.js';

/** The span in another process that asked for a call. */
export interface CallerSpan {
  readonly traceId: string;
  readonly spanId: string;
}

const TRACEPARENT = /^00-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-[\da-f][13579bdf]$/;

const next = processWide<{ caller?: CallerSpan | undefined }>('caller-trace', () => ({}));

/**
 * Makes a W3C `traceparent` the parent span of the call that `start` begins synchronously. A malformed header is
 * ignored. So is an unsampled header, because a client could use it to keep its calls out of the server's traces.
 */
export function calledFrom<T>(traceparent: unknown, start: () => T): T {
  const [, traceId, spanId] = (typeof traceparent === 'string' && TRACEPARENT.exec(traceparent)) || [];
  next.caller = traceId && spanId ? { traceId, spanId } : undefined;
  try {
    return start();
  } finally {
    next.caller = undefined;
  }
}

/** Returns the starting call's remote parent span, and clears it so that nested calls don't get it too. */
export function takeCaller(): CallerSpan | undefined {
  const { caller } = next;
  next.caller = undefined;
  return caller;
}
