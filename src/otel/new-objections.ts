// One ask appears in several places: on the call that pauses, in each parent run, and on the resumed call. The counter
// must count it exactly once, even if those are in different processes.
import type { RunEvent } from '../diagnostics/live/events.js';
import { objectionsToCall, objectionsToWaiting, type RecordedObjection } from '../diagnostics/record/objections.js';
import type { ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { approvalIdFor, attemptOf, coversAsks, idempotencyKeyOf } from '../tools/call/approval-id.js';

/** Whether this very call asked for an approval, as opposed to a call below it or before a pause. */
function wasAskedBy({ runId, sequence }: { readonly runId: string; readonly sequence: number }, id: string): boolean {
  const call = { idempotencyKey: idempotencyKeyOf(id), runId, sequence };
  return id.startsWith(attemptOf(approvalIdFor(call, { toolName: '', sent: null, args: {} })));
}

/** The objections to a call that has ended, apart from an ask that was counted when it paused. */
export function newAtEnd(call: ToolCallDiagnostics): RecordedObjection[] {
  const id = call.approval?.approvalId;
  // A host's decision that comes without our id is given a new one, which names no ask.
  const isNew = (): boolean => id === undefined || (wasAskedBy(call, id) && coversAsks(id, call.check?.asks));
  return objectionsToCall(call).filter(({ kind }) => kind !== 'ask' || isNew());
}

/** The ask of a call that pauses, unless it is a sub-agent's, or has paused the call before. */
export function newAtPause(event: Extract<RunEvent, { type: 'approval-request' }>): RecordedObjection[] {
  return objectionsToWaiting(event.approval).filter(() => wasAskedBy(event, event.approval.approvalId));
}
