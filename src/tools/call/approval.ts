import type { OpenRun } from '../../diagnostics/live/open-run.js';
import type { ApprovalRecord, PendingApproval } from '../../diagnostics/record/types.js';
import { checkKeys } from '../../values/check-options.js';
import type { ToolContext } from '../tool.js';

/**
 * A decision on a call that needs approval: `true` approves it and `false` denies it. Use the object form to add a
 * `reason`, which the model gets after a denial, or to record who decided in `by`.
 */
export type ApprovalDecision =
  boolean | { readonly approved: boolean; readonly reason?: string | undefined; readonly by?: string | undefined };

/**
 * A function that approves or denies a call. It can return `'pause'` to pause the run, and leave the decision to a
 * later run. If it throws or returns nothing, the call is refused.
 */
export type Approver<Context = unknown> = (
  request: PendingApproval,
  call: ToolContext<Context>,
) => ApprovalDecision | 'pause' | PromiseLike<ApprovalDecision | 'pause'>;

/** A decision, and how it was given. */
export type Decision = Omit<ApprovalRecord, 'approvalId'>;

/** The result of asking for approval. Undefined means that nobody decided, and that the call can't pause. */
export type Asked = ApprovalRecord | 'pause' | undefined;

/** How the call path asks for approval. A decision counts only if it names the request's `approvalId`. */
export type Ask = (request: PendingApproval, call: ToolContext) => Asked | PromiseLike<Asked>;

/**
 * @throws TypeError for an invalid decision, such as the string "true" from a form. Otherwise it would count as a
 * denial, which is final.
 */
export function requireDecision(value: unknown): asserts value is ApprovalDecision {
  const approved = typeof value === 'object' ? (value as { approved?: unknown } | null)?.approved : value;
  if (typeof approved !== 'boolean') {
    const fix = 'Convert any other value, such as the string "true" from a form, to a boolean first.';
    throw new TypeError(`A decision is true, false or { approved: boolean, reason, by }. ${fix}`);
  }
  const { by } = Object(value) as { by?: unknown };
  if (by !== undefined && typeof by !== 'string')
    throw new TypeError("A decision's `by` must be a string, such as a user's id.");
}

const DECISION_KEYS = { approved: 1, reason: 1, by: 1, approvalId: 1, toolCallId: 1 } as const;

/** Converts a decision to its recorded form. Only `true` approves. */
export function decided(approvalId: string, decision: ApprovalDecision, via: Decision['via']): ApprovalRecord {
  const given = typeof decision === 'object' && decision ? decision : { approved: decision };
  // Warn of unknown keys: a user who adds `arguments` may think that it edits the call. A message part has other keys.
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

/** Wraps an `Approver` as an `Ask`. */
export function asking(approve: Approver, via: Decision['via'] = 'hook'): Ask {
  return async (request, call) => {
    const answer = await approve(request, call);
    return answer === 'pause' ? answer : decided(request.approvalId, answer, via);
  };
}

/** Whether the history shows that a paused call has already run or been denied. */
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

/** Marks an approval as used, across a run and its sub-agents. Returns false if another call has already used it. */
export function claimApproval({ shared }: OpenRun, approvalId: string): boolean {
  shared.usedApprovals ??= new Set();
  return !shared.usedApprovals.has(approvalId) && Boolean(shared.usedApprovals.add(approvalId));
}
