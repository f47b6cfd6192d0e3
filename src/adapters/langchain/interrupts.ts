// Approvals as LangGraph's interrupts.
import { interrupt, isGraphBubbleUp, type StateSnapshot } from '@langchain/langgraph';
import { currentCall } from '../../diagnostics/live/scope.js';
import type { ApprovalRecord, PendingApproval } from '../../diagnostics/record/types.js';
import { type ApprovalDecision, type Ask, decided } from '../../tools/call/approval.js';
import { coversArguments, coversAsks } from '../../tools/call/approval-id.js';
import { toPlainJson } from '../../values/plain-json.js';
import type { AskedApproval, HostCall } from '../host/host-approvals.js';
import type { HostRun } from '../host/host-run.js';

/** A request as its interrupt holds it. */
interface Asked extends AskedApproval {
  /** How many answers were given to the call's earlier requests. LangGraph hands them over again at each resume. */
  readonly earlierAnswers?: number;
}

/** The approvals of ours that a graph waits for. */
export function approvalsIn(state: StateSnapshot | undefined): AskedApproval[] {
  return (state?.tasks ?? [])
    .flatMap((task) => task.interrupts.map(({ value }) => Object(value) as AskedApproval))
    .filter(({ approvalId, toolCallId }) => typeof approvalId === 'string' && typeof toolCallId === 'string');
}

/**
 * The decision on a call. LangGraph gives a bare resume value to every interrupt, so one that names another call is
 * passed over.
 * @param asked What an earlier run asked, if that is known. A decision is about that request alone.
 * @throws LangGraph's interrupt, until there is a decision.
 */
function awaitDecision(pending: PendingApproval, asked: Asked | undefined): ApprovalRecord {
  const isOwn = (id: unknown): boolean =>
    id === pending.approvalId ||
    (asked ? id === asked.approvalId : coversArguments(String(id), pending.toolName, pending.arguments));
  const asksMore = asked !== undefined && !coversAsks(asked.approvalId, currentCall()?.check?.asks);
  let earlierAnswers = asked?.earlierAnswers ?? 0;
  for (let index = 0; ; index++) {
    const request = toPlainJson({ ...pending, ...(earlierAnswers > 0 && { earlierAnswers }) });
    const answer = interrupt<unknown, ApprovalDecision>(request);
    const { approvalId, toolCallId = pending.toolCallId } = Object(answer) as Partial<AskedApproval>;
    const isAboutIt = toolCallId === pending.toolCallId && (approvalId === undefined || isOwn(approvalId));
    if (index < earlierAnswers || !isAboutIt) continue;
    const decision = decided(asked?.approvalId ?? pending.approvalId, answer, 'host');
    if (!asksMore || !decision.approved) return decision;
    earlierAnswers = index + 1;
  }
}

/**
 * Asks for approval through a LangGraph interrupt.
 * @param onInterrupt Called with the error that must be thrown once the call has paused.
 */
export function askingByInterrupt(hostRun: HostRun, call: HostCall, onInterrupt: (thrown: unknown) => void): Ask {
  return (pending) => {
    try {
      return awaitDecision(pending, hostRun.resuming ? hostRun.approvals.askedFor(call) : undefined);
    } catch (error) {
      const nobodyToAsk = Reflect.get(Object(error), 'lc_error_code') === 'MISSING_CHECKPOINTER';
      if (nobodyToAsk && pending.reason !== undefined) return undefined;
      if (!isGraphBubbleUp(error)) throw error;
      onInterrupt(error);
      return 'pause';
    }
  };
}
