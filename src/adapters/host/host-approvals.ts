import type { CallEnd } from '../../diagnostics/live/open-call.js';
import type { OpenRun } from '../../diagnostics/live/open-run.js';
import { currentCall } from '../../diagnostics/live/scope.js';
import type { Arguments, PendingApproval } from '../../diagnostics/record/types.js';
import type { Ask, Decision } from '../../tools/call/approval.js';
import { approvalIdFor, idempotencyKeyOf } from '../../tools/call/approval-id.js';
import type { CallResult, Resumed } from '../../tools/call/call-request.js';
import { denied, refused } from '../../tools/call/endings.js';
import { checkThatAsked } from '../../tools/call/run-checks.js';
import type { Asks } from './hosted-call.js';
import { describeCall, type ToolFacts } from './tool-settings.js';

/** A call as the host has it. */
export interface HostCall {
  readonly id: string;
  readonly toolName: string;
  /** The arguments: those that it was handed, unless a hook or an approver has changed them. */
  readonly input: unknown;
}

/** A call that has a decision, with what else the host knows about it. */
export interface Decided extends HostCall, Pick<Asks, 'answered'> {
  /** The call's idempotency key, if the paused run is not in the history. */
  readonly key?: string | undefined;
}

/** An approval that was asked for. */
export type AskedApproval = Pick<PendingApproval, 'approvalId' | 'toolCallId' | 'toolName'>;

/** For `amend`: the running call has stopped at an approval inside it, and the host will make it again. */
export function suspended(end: CallEnd): CallResult {
  const call = currentCall();
  if (!call) return end;
  const { id: toolCallId, toolName, rawArguments: sent, arguments: args = {} } = call;
  const approvalId = call.approval?.approvalId ?? approvalIdFor(call, { toolName, sent, args });
  return { ...end, paused: [{ approvalId, toolCallId, toolName, arguments: args }] };
}

/** The approval decisions for one run's calls. A call counts as approved only if it is noted here. */
export class HostApprovals {
  /** The approval requests that the host stored for us. They take priority over those in `history`. */
  kept: readonly AskedApproval[] = [];
  /** The calls of this turn that a rule of the host's has approved, by id. */
  readonly standing = new Set<string>();
  readonly #run: OpenRun;
  readonly #approved = new Map<string, Resumed & Pick<Asks, 'answered'>>();
  readonly #barred = new Map<string, CallEnd>();

  constructor(run: OpenRun) {
    this.#run = run;
  }

  /**
   * Notes the decision on a call that an earlier run left waiting. A denial goes on record at once, and always wins.
   * @param tool Its tool, if that is known.
   */
  decide(call: Decided, decision: Decision, tool: ToolFacts | undefined): void {
    const { id, toolName, input, key, answered } = call;
    if (this.#barred.has(id)) return;
    const { approvalId, reason, arguments: args = input as Arguments } = this.askedFor(call) ?? {};
    const idempotencyKey = approvalId === undefined ? key : idempotencyKeyOf(approvalId);
    if (decision.approved) {
      if (!this.#approved.has(id)) this.#approved.set(id, { idempotencyKey, approvalId, decision, answered });
      return;
    }
    const entry = this.#run.startToolCall({ id, toolName, arguments: args });
    if (tool) describeCall(entry, tool);
    if (reason !== undefined) entry.check = checkThatAsked(reason);
    entry.idempotencyKey = idempotencyKey ?? entry.idempotencyKey;
    entry.approval = { approvalId: approvalId ?? approvalIdFor(entry, { toolName, sent: input, args }), ...decision };
    this.#barred.set(id, denied(decision.reason));
    entry.end(denied(decision.reason));
  }

  /** Blocks a waiting call that already has a result. The host might otherwise use its approval a second time. */
  spend(id: string): void {
    if (!this.#barred.has(id)) this.#barred.set(id, refused('repeat', 'An earlier run has dealt with it already.'));
  }

  /** The end of a waiting call that must not run, whatever the host thinks. */
  barred(id: string): CallEnd | undefined {
    return this.#barred.get(id);
  }

  /** The approval and idempotency key of a call that an earlier run left waiting, if there was one. */
  resumed(call: HostCall): (Resumed & Pick<Asks, 'answered'>) | undefined {
    const asked = this.askedFor(call);
    const approved = this.#approved.get(call.id);
    if (approved || !asked) return approved;
    const { approvalId } = asked;
    return { idempotencyKey: idempotencyKeyOf(approvalId), approvalId, byHost: !this.kept.includes(asked) };
  }

  /** The approval that an earlier run asked for. */
  askedFor({ id, toolName }: HostCall): (AskedApproval & Partial<PendingApproval>) | undefined {
    return [...this.#run.log.history.flatMap((earlier) => earlier.pendingApprovals), ...this.kept].findLast(
      (pending) => pending.toolCallId === id && pending.toolName === toolName,
    );
  }

  /**
   * Approves a call that a host's rule has approved. That does not cover a call that a check corrected, because the
   * rule saw the old arguments. Nor does it cover a call that a check asked about.
   */
  readonly ask: Ask = ({ approvalId, toolCallId, reason }) =>
    this.standing.has(toolCallId) && reason === undefined && currentCall()?.check?.verdict !== 'corrected'
      ? { approvalId, approved: true, reason: null, via: 'host' }
      : undefined;
}
