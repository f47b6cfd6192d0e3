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
 * What the calling model is told of a sub-agent that gave no answer: what it had done by then, so that the work is not
 * blindly asked for again. A provider's or a hook's own words are left out, since they can hold secrets.
 */
export function subAgentFailure(
  name: string,
  error: Pick<RunError, 'reason' | 'message' | 'diagnostics'>,
): Failure<never> {
  const why = error.reason === 'model_error' || error.reason === 'internal' ? '' : ` ${error.message}`;
  const done = callsMadeIn(error.diagnostics);
  return fail(`The agent "${name}" stopped without an answer (${error.reason}).${why}${done}`, { cause: error });
}

/** What a sub-agent's call returns for its answer. Text that only stood beside its last calls must not pass for one. */
export function subAgentAnswer(name: string, result: RunResult<unknown>): unknown {
  if (result.diagnostics.endedBy) {
    const said = result.text && `\nBefore its last calls it had said: ${result.text}`;
    return `The agent "${name}" met its condition for stopping, and gave no answer.${callsMadeIn(result.diagnostics)}${said}`;
  }
  if (!isCutOff(result.finishReason)) return result.output;
  return fail(`The answer of "${name}" was cut off (${result.finishReason}).`, { data: result.text });
}

/** What the current call returns when its sub-agent has paused. The run above knows the approvals by this call's id. */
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

/** The history of a sub-agent that goes on: its runs before the pause, as far as the runs above have them. */
export function earlierRunsOf({ runIds }: PausedSubRun, above: RunLog): readonly RunDiagnostics[] {
  const { earlierRuns } = above;
  return Object.freeze(runIds.flatMap((id) => earlierRuns.find(({ runId }) => runId === id) ?? []));
}
