import {
  type ApprovalResponsePart,
  isToolCall,
  type Message,
  partsOf,
  partsOfType,
  type ToolCallPart,
} from '../../diagnostics/record/messages.js';
import type { ApprovalRecord } from '../../diagnostics/record/types.js';
import { decided } from '../../tools/call/approval.js';
import { attemptOf, idempotencyKeyOf } from '../../tools/call/approval-id.js';
import { deepFreeze } from '../../values/copy.js';
import { groupBy } from '../../values/group-by.js';
import type { JsonValue } from '../../values/json-value.js';
import type { PausedSubRun, Turn, TurnCall } from './turn.js';

/** A call, as read from saved messages. */
export interface ReadCall {
  readonly call: TurnCall;
  /** Set if the call can be resumed. Every copy of the call in the messages has the same mark. */
  readonly mark?: string;
  /** There is a decision on this call, or on a call of its sub-agent. */
  readonly hasDecision?: boolean;
}

const isTexts = (value: unknown): boolean => Array.isArray(value) && value.every((item) => typeof item === 'string');

/** Reads the paused sub-agent that a call's part holds, if any. @throws TypeError if that data was altered. */
function subRunOf({ providerOptions, toolCallId }: ToolCallPart): PausedSubRun | undefined {
  const subRun = providerOptions?.onrecord as PausedSubRun | undefined;
  if (subRun === undefined) return undefined;
  const { key, runIds, approvalIds, messages } = Object(subRun) as PausedSubRun;
  const decisionFits =
    !subRun?.approval || (typeof subRun.approval.approvalId === 'string' && subRun.approval.approved === true);
  if (decisionFits && typeof key === 'string' && isTexts(runIds) && isTexts(approvalIds) && Array.isArray(messages))
    return subRun;
  const fix = "Pass the paused run's `messages` unchanged, including each part's `providerOptions`.";
  throw new TypeError(`The call "${toolCallId}" has a paused sub-agent that can't be read. ${fix}`);
}

/** Removes repeated parts for the same call id from a reply. */
function withoutRepeats(reply: Message): Message {
  const seen = new Set<string>();
  const content = partsOf(reply).filter(
    (part) => !isToolCall(part) || (!seen.has(part.toolCallId) && seen.add(part.toolCallId)),
  );
  return content.length === reply.content.length ? reply : deepFreeze({ ...reply, content } as Message);
}

function responseOf({ approvalId, approved, reason, by }: ApprovalRecord): ApprovalResponsePart {
  return {
    type: 'tool-approval-response',
    approvalId,
    approved,
    ...(reason === null ? {} : { reason }),
    ...(by !== undefined && { by }),
  };
}

/**
 * Reads a reply and the tool messages after it as a turn. A call can be resumed only if it, or an earlier call of the
 * reply, has an approval request.
 * @param given The decisions from outside the turn. They override the turn's own, and the first for each call wins.
 * @param final No message follows the turn.
 */
export function readTurn(
  message: Message,
  answers: readonly Message[],
  given: readonly ApprovalRecord[],
  final: boolean,
): Omit<Turn, 'calls'> & { readonly calls: readonly ReadCall[] } {
  const all = [message, ...answers];
  const requests = partsOfType(all, 'tool-approval-request');
  const reply = requests.length > 0 ? withoutRepeats(message) : message;
  const responses = partsOfType(all, 'tool-approval-response');
  const results = groupBy(partsOfType(all, 'tool-result'), ({ toolCallId }) => toolCallId);
  const known = [...given, ...responses.map((part) => decided(part.approvalId, part, 'message'))];
  const decisionOn = (id: string | undefined): ApprovalRecord | undefined =>
    known.find(({ approvalId }) => approvalId === id);
  const used = new Map<string, ApprovalRecord>();
  let firstAttempt: string | undefined;

  const read = (part: ToolCallPart, index: number): ReadCall => {
    const { toolCallId: id, toolName } = part;
    const input = (part.input ?? {}) as JsonValue;
    const subRun = subRunOf(part);
    const asked = requests.flatMap(({ toolCallId, approvalId }) => (toolCallId === id ? approvalId : []));
    const approvalId = asked.findLast((each) => !subRun || idempotencyKeyOf(each) === subRun.key);
    const decisions = [...asked, ...(subRun?.approvalIds ?? [])].flatMap((each) => decisionOn(each) ?? []);
    // `convertToModelMessages` adds its own result for a new denial. We ignore it, so that the run records the denial.
    const freshDenial = final && decisions.some(({ approved }) => !approved);
    const result = results.get(id)?.find(({ output }) => !(freshDenial && output?.type === 'execution-denied'));
    const call = { id, toolName, raw: JSON.stringify(input), delivery: {}, result, approvalId, subRun };
    const ownId = approvalId ?? subRun?.approval?.approvalId;
    firstAttempt ??= ownId === undefined ? subRun?.runIds[0] : attemptOf(ownId);
    if (firstAttempt === undefined) return { call };
    const mark = subRun?.runIds[0] ?? approvalId ?? `${firstAttempt}/${id}`;
    if (result) return { call, mark };

    for (const decision of decisions) used.set(decision.approvalId, decision);
    const earlier = subRun?.approval?.approvalId === ownId ? subRun?.approval : undefined;
    const decision = decisionOn(ownId) ?? earlier;
    const idempotencyKey = subRun?.key ?? (approvalId ? idempotencyKeyOf(approvalId) : `${firstAttempt}-${index}`);
    const resumed = { idempotencyKey, approvalId: ownId, decision, started: subRun !== undefined };
    return {
      call: { ...call, input, resumed, ...(subRun && { decisions: known }) },
      mark,
      hasDecision: decisions.length > 0,
    };
  };

  const calls = partsOf(reply).filter(isToolCall).map(read);
  const others = responses.filter(({ approvalId }) => !used.has(approvalId));
  return { reply, calls, decisions: [...others, ...[...used.values()].map(responseOf)] };
}
