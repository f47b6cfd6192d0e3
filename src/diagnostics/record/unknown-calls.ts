// A call's outcome stays unknown until a retry with the same idempotency key succeeds.
import type { RunDiagnostics, ToolCallDiagnostics } from './types.js';
import { allCallsOf } from './walk-runs.js';

/** Returns the calls in earlier runs whose outcome is still unknown. */
export function unknownCallsIn(history: readonly RunDiagnostics[]): ToolCallDiagnostics[] {
  const calls = history.flatMap(allCallsOf);
  const settled = new Set(calls.flatMap((call) => (call.succeeded ? call.idempotencyKey : [])));
  return calls.filter((call) => call.outcome === 'unknown' && !settled.has(call.idempotencyKey));
}

/** Updates the list of calls with an unknown outcome, after a call has ended. */
export function trackUnknownCalls(unknownCalls: ToolCallDiagnostics[], ended: ToolCallDiagnostics): void {
  if (ended.outcome === 'unknown') unknownCalls.push(ended);
  for (let index = ended.succeeded ? unknownCalls.length - 1 : -1; index >= 0; index--) {
    if (unknownCalls[index]?.idempotencyKey === ended.idempotencyKey) unknownCalls.splice(index, 1);
  }
}
