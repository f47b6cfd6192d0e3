import { checkKeys } from '../../values/check-options.js';
import type { RunDiagnostics } from '../record/types.js';
import type { RecordRunOptions, RunBuilder } from './builder.js';
import { OpenRun } from './open-run.js';
import { type CaptureSlot, currentCall, currentRun, inScope, openScope, type Scope } from './scope.js';

/** Reads the record of the run that is going on. It is an interface so that it can be injected, and faked in tests. */
export interface InFlightDiagnostics {
  /** A fresh, frozen snapshot of the innermost run still going on this async flow, or null outside any run. */
  readonly current: RunDiagnostics | null;
}

/** The record of the run that the calling code is part of. */
export const inFlightDiagnostics: InFlightDiagnostics = Object.freeze({
  get current(): RunDiagnostics | null {
    return currentRun()?.diagnostics ?? null;
  },
});

/** Reads the records of runs that have ended. */
export interface DiagnosticsCapture {
  /** The record of the last run to end, however it ended, among those started in the capture. Sub-agents are inside it. */
  readonly lastRunDiagnostics: RunDiagnostics | null;
}

/** Gives `work` the records of the runs that it starts, however deep in its code. Resolves to what `work` returns. */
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
 * Opens a run for any loop, and ends it when `work` does. Inside, `inFlightDiagnostics` shows it and `tool.invoke` is
 * recorded. Resolves to what `work` returns; what `work` throws is recorded as the run's failure, and thrown on.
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
    throw new TypeError('recordRun needs a name: recordRun({ agentName }, work).');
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

/** Adds a value to the `customMetrics` of the running tool call. Outside a call it does nothing. */
export function attachMetric(key: string, value: unknown): void {
  currentCall()?.attachMetric(key, value);
}
