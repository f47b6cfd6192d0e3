import {
  type InputMessage,
  isToolCall,
  type Message,
  type MessagePart,
  partsOf,
} from '../../diagnostics/record/messages.js';
import {
  type ApprovalDecision,
  type Decided,
  decided,
  idempotencyKeyOf,
  requireDecision,
} from '../../tools/call/approval.js';
import { deepFreeze } from '../../values/copy.js';
import type { RunInput } from '../options.js';
import { messagesOfTurn, resultPart, type Turn, type TurnCall } from './turn.js';

/** A run's input, ready to go on from. */
export interface Conversation {
  /** Messages in which every call has its result. */
  readonly messages: Message[];
  /** The turn that a paused run left open. */
  readonly turn: Turn | undefined;
}

type Approvals = Readonly<Record<string, ApprovalDecision>>;

const ROLES = ['system', 'user', 'assistant', 'tool'];
const NOT_DECIDED = 'The call was not run. It was waiting for approval when the conversation moved on.';
const NOT_RECORDED = 'No result of this call was kept. It may or may not have taken effect.';

/**
 * A run's input as messages.
 * @throws TypeError if it is neither text nor messages.
 */
export function inputMessagesOf(input: RunInput): readonly InputMessage[] {
  if (typeof input === 'string') return [{ role: 'user', content: input }];
  if (!Array.isArray(input) || input.length === 0)
    throw new TypeError('A run takes a string, or an array of messages.');
  for (const [index, message] of input.entries()) {
    const content: unknown = message?.content;
    const readable = typeof content === 'string' || (Array.isArray(content) && content.every((part) => part?.type));
    if (!ROLES.includes(message?.role) || !readable) {
      const fix = "It needs a role and a content. For useChat's messages, call convertToModelMessages first.";
      throw new TypeError(`Message ${index} is not a model message. ${fix}`);
    }
  }
  return input;
}

function ofType<Type extends MessagePart['type']>(
  parts: readonly MessagePart[],
  type: Type,
): Extract<MessagePart, { type: Type }>[] {
  return parts.filter((part) => part.type === type) as Extract<MessagePart, { type: Type }>[];
}

/** A reply and the tool messages after it, as a turn. Only a call at or behind an approval request can be resumed. */
function readTurn(reply: Message, answers: readonly Message[], approvals: Approvals, last: boolean): Turn {
  const all = [reply, ...answers].flatMap(partsOf);
  const wasDenied = (id: string): boolean => {
    const approvalId = ofType(all, 'tool-approval-request').findLast((part) => part.toolCallId === id)?.approvalId;
    return ofType(all, 'tool-approval-response').find((part) => part.approvalId === approvalId)?.approved === false;
  };
  // `convertToModelMessages` answers a fresh denial by itself. The run does that instead, so that it is on record.
  const isFreshDenial = (part: MessagePart): boolean =>
    last && part.type === 'tool-result' && part.output?.type === 'execution-denied' && wasDenied(part.toolCallId);
  const parts = all.filter((part) => !isFreshDenial(part));
  const decisions = ofType(parts, 'tool-approval-response');
  const decisionOn = (approvalId: string): Decided | undefined => {
    const earlier = decisions.find((part) => part.approvalId === approvalId);
    if (earlier || !Object.hasOwn(approvals, approvalId)) return earlier && decided(approvalId, earlier);
    const decision = decided(approvalId, approvals[approvalId] as ApprovalDecision);
    const { approved, reason } = decision;
    decisions.push({ type: 'tool-approval-response', approvalId, approved, ...(reason === null ? {} : { reason }) });
    return decision;
  };
  let firstKey: string | undefined;
  const calls = partsOf(reply)
    .filter(isToolCall)
    .map(({ toolCallId: id, toolName, input }, index): TurnCall => {
      const result = ofType(parts, 'tool-result').find((part) => part.toolCallId === id);
      const approvalId = ofType(parts, 'tool-approval-request').findLast((part) => part.toolCallId === id)?.approvalId;
      const ownKey = approvalId && idempotencyKeyOf(approvalId);
      firstKey ??= ownKey;
      const call = { id, toolName, raw: JSON.stringify(input ?? {}), delivery: {}, result, approvalId };
      if (result || firstKey === undefined) return call;
      const decision = approvalId === undefined ? undefined : decisionOn(approvalId);
      return { ...call, resumed: { idempotencyKey: ownKey ?? `${firstKey}-${index}`, decision } };
    });
  return { reply, calls, decisions };
}

/**
 * Finds the turn that a paused run left open, and gives every other call that lacks a result an honest one,
 * since providers refuse a conversation with an unanswered call.
 * @throws TypeError for a decision on a call that is not waiting.
 */
export function readConversation(input: readonly Message[], approvals: Approvals = {}): Conversation {
  for (const decision of Object.values(approvals)) requireDecision(decision);
  const lastReply = input.findLastIndex((message) => message.role === 'assistant');
  const messages: Message[] = [];
  let open: Turn | undefined;
  for (let index = 0; index < input.length && !open; ) {
    const start = index++;
    const message = input[start] as Message;
    if (message.role !== 'assistant' || !partsOf(message).some(isToolCall)) {
      messages.push(message);
      continue;
    }
    while (input[index]?.role === 'tool') index++;
    const answers = input.slice(start + 1, index);
    const turn = readTurn(message, answers, start === lastReply ? approvals : {}, index === input.length);
    const complete = answers.length === 1 && turn.calls.every((call) => call.result);
    const movedOn = index < input.length;
    for (const call of turn.calls.filter(({ result }) => !result)) {
      if (call.resumed && start === lastReply && (!movedOn || call.resumed.decision)) continue;
      const value = call.resumed && !call.resumed.decision ? NOT_DECIDED : NOT_RECORDED;
      call.result = deepFreeze(resultPart(call, { type: 'error-text', value }));
    }
    if (turn.calls.some((call) => !call.result)) open = { ...turn, followedBy: input.slice(index) };
    else messages.push(...(complete ? [message, ...answers] : messagesOfTurn(turn)));
  }
  const stray = Object.keys(approvals).find(
    (id) => !open?.calls.some((call) => call.approvalId === id && !call.result),
  );
  if (stray !== undefined) {
    throw new TypeError(
      `No call in these messages waits for the approval "${stray}". Pass the paused run's messages as the input.`,
    );
  }
  return { messages, turn: open };
}
