import type { OpenRun } from '../../diagnostics/live/open-run.js';
import type { ApprovalRecord, PendingApproval } from '../../diagnostics/record/types.js';
import { checkKeys } from '../../values/check-options.js';
import type { ToolContext } from '../tool.js';

/** Someone's decision on a call. The model is told the reason for a denial. `by` says who decided, and goes on record. */
export type ApprovalDecision =
  boolean | { readonly approved: boolean; readonly reason?: string | undefined; readonly by?: string | undefined };

/**
 * Decides on a call that needs approval, or returns `'pause'` to leave the decision to a later run.
 * If it throws or returns nothing, the call is denied.
 */
export type Approver<Context = unknown> = (
  request: PendingApproval,
  call: ToolContext<Context>,
) => ApprovalDecision | 'pause' | PromiseLike<ApprovalDecision | 'pause'>;

/** A decision, with what gave it. */
export type Decision = Omit<ApprovalRecord, 'approvalId'>;

/** What comes of asking for approval. Undefined means that nobody has decided, and that the call can't wait. */
export type Asked = ApprovalRecord | 'pause' | undefined;

/** How the call path asks for approval. A decision counts only if it names the request's `approvalId`. */
export type Ask = (request: PendingApproval, call: ToolContext) => Asked | PromiseLike<Asked>;

/** @throws TypeError for what is no decision, such as the text "true" from a form: taken for a denial, it would be final. */
export function requireDecision(value: unknown): asserts value is ApprovalDecision {
  const approved = typeof value === 'object' ? (value as { approved?: unknown } | null)?.approved : value;
  if (typeof approved !== 'boolean') throw new TypeError('A decision is true, false or { approved: boolean, reason }.');
  const { by } = Object(value) as { by?: unknown };
  if (by !== undefined && typeof by !== 'string')
    throw new TypeError("A decision's `by` is a string, such as a user's id.");
}

const DECISION_KEYS = { approved: 1, reason: 1, by: 1, approvalId: 1, toolCallId: 1 } as const;

/** A decision as it goes on record. Anything but a plain yes is a no. */
export function decided(approvalId: string, decision: ApprovalDecision, via: Decision['via']): ApprovalRecord {
  const given = typeof decision === 'object' && decision ? decision : { approved: decision };
  // Someone who adds `arguments` must hear that it edits nothing. A message part has keys of its own.
  if (via !== 'message') checkKeys('A decision', given, DECISION_KEYS, 'never-throw');
  const { approved, reason = null, by } = given;
  return {
    approvalId,
    approved: approved === true,
    reason,
    ...(via && { via }),
    ...(typeof by === 'string' && { by }),
  };
}

/** Asks the user's hook, or whatever stands in for one. */
export function asking(approve: Approver, via: Decision['via'] = 'hook'): Ask {
  return async (request, call) => {
    const answer = await approve(request, call);
    return answer === 'pause' ? answer : decided(request.approvalId, answer, via);
  };
}

/** Whether the history shows that a paused call has been dealt with already: it ran, or was denied. */
export function isSpent(run: OpenRun, idempotencyKey: string | undefined, approvalId: string | undefined): boolean {
  return run.log.earlierRuns.some(({ toolCalls }) =>
    toolCalls.some((call) => {
      if (call.outcome === 'refused' && call.approval?.approved !== false) return false;
      if (approvalId === undefined) return call.idempotencyKey === idempotencyKey;
      // The retry of a call with an unknown outcome has that call's key, and an approval of its own.
      return call.approval?.approvalId === approvalId || (call.succeeded && call.idempotencyKey === idempotencyKey);
    }),
  );
}

/** Uses an approval up, for a run and its sub-agents. False if another call has. */
export function claimApproval({ shared }: OpenRun, approvalId: string): boolean {
  shared.usedApprovals ??= new Set();
  return !shared.usedApprovals.has(approvalId) && Boolean(shared.usedApprovals.add(approvalId));
}
