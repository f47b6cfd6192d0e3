// The two approval stages. `resume` continues a paused call, and `approve` gets a decision for a call that needs one.
import type { CallEnd } from '../../diagnostics/live/open-call.js';
import { pendingEntry } from '../../diagnostics/record/entries.js';
import { isToolCall, partsOf } from '../../diagnostics/record/messages.js';
import type { Arguments } from '../../diagnostics/record/types.js';
import { identityOf, isOpaque, typedIdentityOf } from '../../values/identity.js';
import type { ActiveCall } from './active-call.js';
import { claimApproval, isSpent } from './approval.js';
import { approvalIdFor, bindsSent, coversArguments, coversAsks, coversSent } from './approval-id.js';
import type { CallResult } from './call-request.js';
import { denied, refused, refusedOnError, unapproved } from './endings.js';
import type { Verdict } from './prepare-call.js';
import { restoreArguments } from './restore-arguments.js';
import { checkThatAsked } from './run-checks.js';

const OTHER_ARGUMENTS = 'Its arguments are not the ones that were approved.';

/**
 * Returns what the model sent, for the approval id. If a check corrected arguments that have private fields, the
 * check's reason is included, because the correction may not be visible in the values.
 */
function sentOf(call: ActiveCall): unknown {
  const check = call.entry?.check;
  // Arguments that plain JSON can't represent can't be paused, but a hook can still approve them at once.
  const input = inputOf(call) ?? call.entry?.rawArguments;
  return check?.verdict === 'corrected' && isOpaque(call.args) ? [input, check.reason] : input;
}

function inputOf(call: ActiveCall): unknown {
  try {
    return call.input();
  } catch {
    return undefined;
  }
}

function newApprovalId(call: ActiveCall): string {
  const { entry, spec, args, idempotencyKey } = call;
  return approvalIdFor(entry ?? { idempotencyKey, runId: '', sequence: 0 }, {
    toolName: spec.name,
    sent: sentOf(call),
    args,
    asks: entry?.check?.asks,
  });
}

/** Whether the history shows that the model sent other arguments. Only needed for old ids, which don't cover them. */
function wasEdited(call: ActiveCall, approvalId: string): boolean {
  const paused = call.entry?.run.log.earlierRuns.find((run) =>
    run.pendingApprovals.some((pending) => pending.approvalId === approvalId),
  );
  const reply = paused?.pendingCompletion?.response;
  const asked = reply && partsOf(reply).find((part) => isToolCall(part) && part.toolCallId === call.request.id);
  if (!asked || !isToolCall(asked)) return false;
  const read = (input: unknown): string => identityOf(call.spec.decoder.canonical(JSON.stringify(input)).value);
  try {
    return read(asked.input) !== read(call.input());
  } catch {
    return true;
  }
}

/** Whether the approval was requested for exactly the call that would run now. */
function holds(call: ActiveCall, approvalId: string): boolean {
  const { args, spec, request } = call;
  if (!coversArguments(approvalId, spec.name, args)) return false;
  if (!bindsSent(approvalId)) return !isOpaque(args) || !wasEdited(call, approvalId);
  if (coversSent(approvalId, sentOf(call))) return true;
  const shown = request.resumed?.shown;
  return shown !== undefined && !isOpaque(args) && typedIdentityOf(args) === typedIdentityOf(shown);
}

/** The stage that restores a paused call's idempotency key, its decision, and the arguments that the approver saw. */
export function resume(call: ActiveCall): Verdict {
  const { entry, spec } = call;
  if (!entry || !call.request.resumed) return undefined;
  const { idempotencyKey, approvalId, byHost, decision, shown, asked } = call.request.resumed;
  if (idempotencyKey !== undefined) entry.idempotencyKey = idempotencyKey;
  if (isSpent(entry.run, idempotencyKey, byHost && !decision ? undefined : approvalId))
    return refused('repeat', 'An earlier run has dealt with it already.');
  if (decision) {
    if (!claimApproval(entry.run, approvalId ?? entry.idempotencyKey))
      return refused('repeat', 'Its approval has been used already.');
    entry.approval = { ...decision, approvalId: approvalId ?? newApprovalId(call) };
    if (!decision.approved && asked !== undefined) entry.check = checkThatAsked(asked);
    if (!decision.approved) return denied(decision.reason);
  }
  const fits = (args: Arguments): boolean => coversArguments(approvalId ?? '', spec.name, args);
  if (!shown || fits(call.args)) return undefined;
  return restoreArguments(call, shown, fits).then((args) => {
    if (!args) return undefined;
    entry.originalArguments = entry.arguments;
    entry.decoded(args);
    call.args = args;
    return undefined;
  });
}

/** The stage that verifies that a call matches its approval. If the call needs approval and has none, it asks. */
export function approve(call: ActiveCall): Verdict {
  const { entry } = call;
  const asks = entry?.check?.asks;
  const { approvalId, byHost } = call.request.resumed ?? {};
  if (entry?.approval) {
    if (!holds(call, entry.approval.approvalId)) return refused('approval', OTHER_ARGUMENTS);
    // A host's decision without our id does not say what the approver was shown. It counts for the whole call.
    if (approvalId === undefined || coversAsks(approvalId, asks)) return undefined;
    entry.approval = null;
  }
  const waits = asks !== undefined || (approvalId !== undefined && !byHost);
  if (!waits && !call.spec.needsApproval) return undefined;
  return ask(call, waits).catch(
    (error): CallEnd => call.stopped() ?? refusedOnError('approval', 'Its approval', error),
  );
}

/** Turns the checks' `{ ask }` into a refusal, for when there is nobody to ask. Undefined if no check asked. */
function unasked({ entry }: ActiveCall): CallEnd | undefined {
  if (!entry?.check?.asks) return undefined;
  const reason = entry.check.asks.join(' ');
  entry.check = { ...entry.check, verdict: 'refused', reason };
  entry.approval = null;
  return refused('check', reason);
}

async function ask(call: ActiveCall, waits: boolean): Promise<CallResult | undefined> {
  const { entry, spec, request } = call;
  const { cancellation } = request;
  const { name: toolName, needsApproval } = spec;
  const args = call.exposed(entry?.arguments ?? call.args);
  const context = call.contextFor(cancellation);
  if (
    !waits &&
    typeof needsApproval === 'function' &&
    (await cancellation.race(needsApproval(args, context))) === false
  )
    return undefined;
  const asks = entry?.check?.asks;
  if (!request.ask) return unasked(call) ?? unapproved();

  const earlierId = request.resumed?.approvalId;
  const same = earlierId !== undefined && holds(call, earlierId) && coversAsks(earlierId, asks);
  const approvalId = same ? earlierId : newApprovalId(call);
  const why = asks && { reason: asks.join('\n') };
  const pending = pendingEntry({ approvalId, toolCallId: context.toolCallId, toolName, arguments: args, ...why });
  const answer = await cancellation.race((call.replayed?.ask ?? request.ask)(pending, context));
  if (answer === undefined)
    return unasked(call) ?? refused('approval', 'It needs approval, and nobody was asked. Call it again, by itself.');
  if (answer === 'pause') return { ...unapproved(), paused: [pending], input: call.input() };
  if (entry) entry.approval = answer;
  if (!answer.approved) return (answer.via ? undefined : unasked(call)) ?? denied(answer.reason);
  return answer.approvalId === approvalId ? undefined : refused('approval', OTHER_ARGUMENTS);
}
