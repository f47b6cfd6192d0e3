// A call with an unknown outcome stays in doubt until another attempt at it, which has its idempotency key, succeeds.
import type { RunDiagnostics, ToolCallDiagnostics } from './types.js';
import { allCallsOf } from './walk-runs.js';

/** The calls that some earlier runs have left in doubt. */
export function unknownCallsIn(history: readonly RunDiagnostics[]): ToolCallDiagnostics[] {
  const calls = history.flatMap(allCallsOf);
  const settled = new Set(calls.flatMap((call) => (call.succeeded ? call.idempotencyKey : [])));
  return calls.filter((call) => call.outcome === 'unknown' && !settled.has(call.idempotencyKey));
}

/** Brings a list of the calls in doubt up to date with a call that has just ended. */
export function trackUnknownCalls(unknownCalls: ToolCallDiagnostics[], ended: ToolCallDiagnostics): void {
  if (ended.outcome === 'unknown') unknownCalls.push(ended);
  for (let index = ended.succeeded ? unknownCalls.length - 1 : -1; index >= 0; index--) {
    if (unknownCalls[index]?.idempotencyKey === ended.idempotencyKey) unknownCalls.splice(index, 1);
  }
}
