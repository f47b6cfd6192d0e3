import type { OpenCall } from '../../diagnostics/live/open-call.js';
import { currentCall } from '../../diagnostics/live/scope.js';
import { pendingEntry } from '../../diagnostics/record/entries.js';
import type { RunLog } from '../../diagnostics/record/run-log.js';
import type { RunDiagnostics } from '../../diagnostics/record/types.js';
import { allCallsOf } from '../../diagnostics/record/walk-runs.js';
import { Suspension } from '../../tools/call/call-request.js';
import { type Failure, fail } from '../../tools/failure.js';
import { shorten } from '../../values/shorten.js';
import { isCutOff } from '../model/finish-reasons.js';
import type { RunResult } from '../options.js';
import type { RunError } from '../run-error.js';
import type { PausedSubRun } from './turn.js';

function callsMadeIn(run: RunDiagnostics): string {
  const ran = allCallsOf(run).filter(({ outcome }) => outcome !== 'refused');
  const calls = [...new Set(ran.map(({ toolName, outcome }) => `${toolName} (${outcome})`))].join(', ');
  return calls && ` It had made these calls, and asking it again may repeat them: ${shorten(calls, 600)}.`;
}

/**
 * Returns the failure for a sub-agent that gave no answer. It lists the calls already made, so that the calling model
 * does not blindly repeat them. It omits error messages from providers and hooks, which can contain secrets.
 */
export function subAgentFailure(
  name: string,
  error: Pick<RunError, 'reason' | 'message' | 'diagnostics'>,
): Failure<never> {
  const why = error.reason === 'model_error' || error.reason === 'internal' ? '' : ` ${error.message}`;
  const done = callsMadeIn(error.diagnostics);
  return fail(`The agent "${name}" stopped without an answer (${error.reason}).${why}${done}`, { cause: error });
}

/** Returns the result of a sub-agent's call. Text from a run that `stopWhen` ended is labelled as not an answer. */
export function subAgentAnswer(name: string, result: RunResult<unknown>): unknown {
  if (result.diagnostics.endedBy) {
    const said = result.text && `\nBefore its last calls it had said: ${result.text}`;
    return `The agent "${name}" met its condition for stopping, and gave no answer.${callsMadeIn(result.diagnostics)}${said}`;
  }
  if (!isCutOff(result.finishReason)) return result.output;
  return fail(`The answer of "${name}" was cut off (${result.finishReason}).`, { data: result.text });
}

/**
 * Suspends the current call because its sub-agent has paused. The calling run lists the approvals under this call's id.
 */
export function suspensionOf(result: RunResult<unknown>, before: PausedSubRun | undefined): Suspension {
  const { id: toolCallId, idempotencyKey: key, approval } = currentCall() as OpenCall;
  const { messages, pendingApprovals, diagnostics } = result;
  const runIds = [...(before?.runIds ?? []), diagnostics.runId];
  const approvalIds = pendingApprovals.map(({ approvalId }) => approvalId);
  const state: PausedSubRun = { key, ...(approval && { approval }), runIds, messages, approvalIds };
  return new Suspension(
    pendingApprovals.map((pending) => pendingEntry({ ...pending, toolCallId })),
    state,
  );
}

/** Returns a resumed sub-agent's history: those of its earlier runs that are in the enclosing runs' history. */
export function earlierRunsOf({ runIds }: PausedSubRun, above: RunLog): readonly RunDiagnostics[] {
  const { earlierRuns } = above;
  return Object.freeze(runIds.flatMap((id) => earlierRuns.find(({ runId }) => runId === id) ?? []));
}
