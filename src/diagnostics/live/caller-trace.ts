import { processWide } from '../../values/process-wide.js';

/** The span in another process that asked for a call. */
export interface CallerSpan {
  readonly traceId: string;
  readonly spanId: string;
}

const TRACEPARENT = /^00-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-[\da-f][13579bdf]$/;

const next = processWide<{ caller?: CallerSpan | undefined }>('caller-trace', () => ({}));

/**
 * Has the call that `start` begins at once traced below a W3C `traceparent`. One that is malformed is ignored, and so is
 * one that is not sampled, since a client could otherwise keep its calls out of the server's traces.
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

/** The caller of the call that is starting, if it has one. The calls inside that one don't. */
export function takeCaller(): CallerSpan | undefined {
  const { caller } = next;
  next.caller = undefined;
  return caller;
}
