import { checkKeys } from '../../values/check-options.js';
import type { RunDiagnostics } from '../record/types.js';
import type { RecordRunOptions, RunBuilder } from './builder.js';
import { OpenRun } from './open-run.js';
import { type CaptureSlot, currentCall, currentRun, inScope, openScope, type Scope } from './scope.js';

/** The type of `inFlightDiagnostics`. Use it to inject a fake in tests. */
export interface InFlightDiagnostics {
  /**
   * A frozen snapshot of the current run's record, or null outside any run. Inside a sub-agent, it is the sub-agent's
   * record. A snapshot never changes: read `current` again for a newer one.
   */
  readonly current: RunDiagnostics | null;
}

/**
 * Reads the record of the run in progress, from a tool or any code that it calls.
 * @example const calls = inFlightDiagnostics.current?.toolCalls;
 */
export const inFlightDiagnostics: InFlightDiagnostics = Object.freeze({
  get current(): RunDiagnostics | null {
    return currentRun()?.diagnostics ?? null;
  },
});

/** What `captureDiagnostics` passes to your callback. */
export interface DiagnosticsCapture {
  /**
   * The record of the last run to end, even if it failed. It is null until a run ends. Only runs started inside the
   * callback count, and sub-agents' runs are in that record's `subRuns`.
   */
  readonly lastRunDiagnostics: RunDiagnostics | null;
}

/**
 * Calls `work`, and lets it read the record of a run that it starts, however indirectly. Use it when the code that runs
 * the agent does not return the record. Resolves to what `work` returns.
 */
export async function captureDiagnostics<T>(work: (capture: DiagnosticsCapture) => T | PromiseLike<T>): Promise<T> {
  const slot: CaptureSlot = { last: null };
  const scope: Scope = { kind: 'capture', owner: slot, outer: openScope() };
  const capture: DiagnosticsCapture = {
    get lastRunDiagnostics(): RunDiagnostics | null {
      return slot.last;
    },
  };
  try {
    return await inScope(scope, () => work(capture));
  } finally {
    scope.owner = undefined;
  }
}

/**
 * Records your own agent loop as a run, which ends when `work` does. Inside `work`, `inFlightDiagnostics` shows the
 * run, and `tool.invoke` is recorded. Use the builder to record completions and other calls.
 *
 * Resolves to what `work` returns. If `work` throws, the run is recorded as failed, and the promise rejects with the
 * same error.
 */
export async function recordRun<T>(
  options: RecordRunOptions,
  work: (builder: RunBuilder) => T | PromiseLike<T>,
): Promise<T> {
  checkKeys('recordRun', options, {
    agentName: 1,
    inputMessages: 1,
    history: 1,
    context: 1,
    metadata: 1,
    prices: 1,
    onEvent: 1,
  });
  if (typeof options?.agentName !== 'string')
    throw new TypeError("recordRun needs an agentName, as in recordRun({ agentName: 'my-loop' }, work).");
  const run = new OpenRun(options);
  try {
    return await run.within(() => work(run));
  } catch (error) {
    run.recordFailure(error);
    throw error;
  } finally {
    run.end();
  }
}

/**
 * Saves a copy of `value` under `key` in the current tool call's `customMetrics`. It is not sent to the model. Outside
 * a tool call, this does nothing.
 */
export function attachMetric(key: string, value: unknown): void {
  currentCall()?.attachMetric(key, value);
}
