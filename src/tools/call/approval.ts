import type { OpenRun } from '../../diagnostics/live/open-run.js';
import type { Arguments, PendingApproval } from '../../diagnostics/record/types.js';
import { allCallsOf } from '../../diagnostics/record/walk-runs.js';
import { identityOf } from '../../values/identity.js';
import type { ToolContext } from '../tool.js';

/** Someone's decision on a call. The model is told the reason for a denial. */
export type ApprovalDecision = boolean | { readonly approved: boolean; readonly reason?: string | undefined };

/** Decides on a call that needs approval, or answers `'pause'` to leave it for a later run. If it throws, it denies. */
export type Approver<Context = unknown> = (
  request: PendingApproval,
  call: ToolContext<Context>,
) => ApprovalDecision | 'pause' | PromiseLike<ApprovalDecision | 'pause'>;

/** A decision that was taken while the run was paused. */
export interface Decided {
  readonly approvalId: string;
  readonly approved: boolean;
  readonly reason: string | null;
}

/** @throws TypeError for what is no decision, such as the text "true" from a form: taken for a denial, it would be final. */
export function requireDecision(value: unknown): asserts value is ApprovalDecision {
  const approved = typeof value === 'object' ? (value as { approved?: unknown } | null)?.approved : value;
  if (typeof approved !== 'boolean') throw new TypeError('A decision is true, false or { approved: boolean, reason }.');
}

/** A decision in one form. Anything but a plain yes is a no. */
export function decided(approvalId: string, decision: ApprovalDecision): Decided {
  if (typeof decision !== 'object' || decision === null)
    return { approvalId, approved: decision === true, reason: null };
  return { approvalId, approved: decision.approved === true, reason: decision.reason ?? null };
}

/** An id that holds a call's idempotency key and a digest of what it would do, so that it fits no other arguments. */
export function approvalIdFor(idempotencyKey: string, toolName: string, args: Arguments): string {
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256');
  return `${idempotencyKey}.${hash
    .update(identityOf([toolName, args]))
    .digest('hex')
    .slice(0, 32)}`;
}

/** The idempotency key of the call that an approval was asked for. */
export function idempotencyKeyOf(approvalId: string): string {
  return approvalId.slice(0, approvalId.lastIndexOf('.'));
}

/** Whether an approval was given for exactly this call. */
export function covers(approvalId: string, toolName: string, args: Arguments): boolean {
  return approvalIdFor(idempotencyKeyOf(approvalId), toolName, args) === approvalId;
}

/** The arguments that an approver was shown, if the paused run is in the history. */
export function approvedArguments(run: OpenRun, approvalId: string): Arguments | undefined {
  const pending = run.log.history.flatMap((earlier) => earlier.pendingApprovals);
  return pending.find((request) => request.approvalId === approvalId)?.arguments;
}

/** Whether the history shows that a paused call has been dealt with already: it ran, or was denied. */
export function isSpent(run: OpenRun, idempotencyKey: string): boolean {
  return run.log.history
    .flatMap(allCallsOf)
    .some(
      (call) =>
        call.idempotencyKey === idempotencyKey && (call.outcome !== 'refused' || call.approval?.approved === false),
    );
}
