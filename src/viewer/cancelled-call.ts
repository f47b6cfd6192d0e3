// A waiting call that a new message cancelled has no entry in the later run. The only trace is the result that the later
// run's first request gave it.
import { MOVED_ON } from '../diagnostics/record/feedback.js';
import { partsOf, partsOfType } from '../diagnostics/record/messages.js';
import type { PendingApproval, RunDiagnostics } from '../diagnostics/record/types.js';
import { completionsOf } from '../diagnostics/record/walk-runs.js';

/** A waiting call that never ran, because a new message came before a decision. */
export interface Cancellation {
  /** The tool that waited. It may be a sub-agent's. */
  readonly toolName: string;
  /** What the model was told. If a sub-agent waited, this is about the call that started the sub-agent. */
  readonly told: string;
}

/** Undefined unless the record of the `later` run shows that the call was cancelled. */
export function cancellationIn(
  later: RunDiagnostics,
  { toolCallId, toolName }: PendingApproval,
): Cancellation | undefined {
  const request = completionsOf(later)[0]?.requestMessages ?? [];
  // Providers reuse call ids, so an older result with this id may be another call's.
  const reply = request.findLastIndex((message) =>
    partsOf(message).some((part) => part.type === 'tool-call' && part.toolCallId === toolCallId),
  );
  const since = reply < 0 ? [] : request.slice(reply + 1);
  const output = partsOfType(since, 'tool-result').find((part) => part.toolCallId === toolCallId)?.output;
  return output?.type === 'error-text' && output.value.endsWith(MOVED_ON)
    ? { toolName, told: output.value }
    : undefined;
}
