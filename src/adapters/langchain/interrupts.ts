// Approvals as LangGraph's interrupts.
import { interrupt, type StateSnapshot } from '@langchain/langgraph';
import type { ApprovalRecord, PendingApproval } from '../../diagnostics/record/types.js';
import { type ApprovalDecision, decided } from '../../tools/call/approval.js';
import { coversArguments } from '../../tools/call/approval-id.js';
import { toPlainJson } from '../../values/plain-json.js';
import type { AskedApproval } from '../host/host-approvals.js';

/** The approvals of ours that a graph waits for. */
export function approvalsIn(state: StateSnapshot | undefined): AskedApproval[] {
  return (state?.tasks ?? [])
    .flatMap((task) => task.interrupts.map(({ value }) => Object(value) as AskedApproval))
    .filter(({ approvalId, toolCallId }) => typeof approvalId === 'string' && typeof toolCallId === 'string');
}

/**
 * The decision on a call. LangGraph gives a bare resume value to every interrupt, so one that names another call is
 * passed over.
 * @param asked The id under which an earlier run asked, if that is known. A decision is about that request alone.
 * @throws LangGraph's interrupt, until there is a decision.
 */
export function awaitDecision(pending: PendingApproval, asked: string | undefined): ApprovalRecord {
  const isOwn = (id: unknown): boolean =>
    id === pending.approvalId ||
    (asked ? id === asked : coversArguments(String(id), pending.toolName, pending.arguments));
  for (;;) {
    const answer = interrupt<unknown, ApprovalDecision>(toPlainJson(pending));
    const { approvalId, toolCallId = pending.toolCallId } = Object(answer) as Partial<AskedApproval>;
    if (toolCallId === pending.toolCallId && (approvalId === undefined || isOwn(approvalId)))
      return decided(asked ?? pending.approvalId, answer, 'host');
  }
}
