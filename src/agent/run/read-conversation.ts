import { MOVED_ON } from '../../diagnostics/record/feedback.js';
import {
  type InputMessage,
  isToolCall,
  type Message,
  partsOf,
  partsOfType,
} from '../../diagnostics/record/messages.js';
import type { ApprovalRecord } from '../../diagnostics/record/types.js';
import { type ApprovalDecision, decided, requireDecision } from '../../tools/call/approval.js';
import { refused, stoppedPartWay } from '../../tools/call/endings.js';
import { deepFreeze } from '../../values/copy.js';
import type { RunInput } from '../options.js';
import { type ReadCall, readTurn } from './read-turn.js';
import { messagesOfTurn, resultPart, type Turn, type TurnCall } from './turn.js';

/** A run's input, split into finished messages and any calls that still wait. */
export interface Conversation {
  /** Messages in which every call has its result. */
  readonly messages: Message[];
  /** The turn that a paused run left open. */
  readonly turn: Turn | undefined;
}

type Approvals = Readonly<Record<string, ApprovalDecision>>;

const ROLES = ['system', 'user', 'assistant', 'tool'];
const NOT_RECORDED = 'No result of this call was kept. It may or may not have taken effect.';
const DEALT_WITH = 'The conversation has this call twice, and it counts once.';

/**
 * Returns a run's input as messages.
 * @throws TypeError if it is neither a string nor an array of messages.
 */
export function inputMessagesOf(input: RunInput): readonly InputMessage[] {
  if (typeof input === 'string') return [{ role: 'user', content: input }];
  if (!Array.isArray(input) || input.length === 0)
    throw new TypeError(
      "A run takes a string, or an array of at least one message, such as [{ role: 'user', content: 'Hi' }].",
    );
  for (const [index, message] of input.entries()) {
    const content: unknown = message?.content;
    const readable = typeof content === 'string' || (Array.isArray(content) && content.every((part) => part?.type));
    if (!ROLES.includes(message?.role) || !readable) {
      const fix =
        "It needs a `role` (system, user, assistant or tool) and a `content` (a string, or an array of parts). For messages from useChat, call the AI SDK's convertToModelMessages first.";
      throw new TypeError(`The input's message at index ${index} is not a model message. ${fix}`);
    }
  }
  return input;
}

/** Returns the result text for a call that has no result and will never run. */
function lastWordOn({ resumed, subRun }: TurnCall): string {
  if (!resumed || (resumed.decision && !subRun)) return NOT_RECORDED;
  const refusal = refused('stopped', MOVED_ON);
  return (subRun ? stoppedPartWay(refusal) : refusal).resultText;
}

/**
 * Finds the turn that a paused run left open. Any other call without a result gets one that says what is known, because
 * providers refuse a conversation with an unanswered call.
 * @param given The decisions that were passed separately from the messages.
 */
export function readConversation(input: readonly Message[], given: readonly ApprovalRecord[]): Conversation {
  const lastReply = input.findLastIndex((message) => message.role === 'assistant');
  const responses = lastReply < 0 ? [] : partsOfType(input, 'tool-approval-response');
  const denials = [...given, ...responses.map((part) => decided(part.approvalId, part, 'message'))].filter(
    ({ approved }) => !approved,
  );
  /** The calls that have a result, or are about to get one. */
  const taken = new Set<string>();
  const messages: Message[] = [];
  for (let index = 0; index < input.length; ) {
    const start = index++;
    const message = input[start] as Message;
    if (message.role !== 'assistant' || !partsOf(message).some(isToolCall)) {
      messages.push(message);
      continue;
    }
    while (input[index]?.role === 'tool') index++;
    const answers = input.slice(start + 1, index);
    const last = start === lastReply;
    const followedBy = last ? input.slice(index) : [];
    const read = readTurn(message, answers, last ? [...denials, ...given] : [], index === input.length);
    for (const { call, mark } of read.calls) if (call.result && mark) taken.add(mark);
    const late = partsOfType(followedBy, 'tool-result').map(({ toolCallId }) => toolCallId);
    const settle = ({ call, mark, hasDecision }: ReadCall): TurnCall => {
      if (call.result) return call;
      const goesOn = last && mark !== undefined && (followedBy.length === 0 || hasDecision);
      if (goesOn && !taken.has(mark) && !late.includes(call.id) && taken.add(mark)) return call;
      const value = goesOn ? DEALT_WITH : lastWordOn(call);
      return { ...call, result: deepFreeze(resultPart(call, { type: 'error-text', value })) };
    };
    const turn = { ...read, calls: read.calls.map(settle) };
    if (turn.calls.some(({ result }) => !result)) return { messages, turn: { ...turn, followedBy } };
    const whole = answers.length === 1 && read.calls.every(({ call }) => call.result && !call.subRun);
    messages.push(...(whole ? [turn.reply, ...answers] : messagesOfTurn(turn)));
  }
  return { messages, turn: undefined };
}

/**
 * Reads the input of a top-level run, with its `approvals` option.
 * @throws TypeError if a decision is invalid, or is for a call that is not waiting.
 */
export function readInput(input: readonly Message[], approvals: Approvals = {}): Conversation {
  const given = Object.entries(approvals).map(([approvalId, decision]) => {
    requireDecision(decision);
    return decided(approvalId, decision, 'approvals');
  });
  const conversation = readConversation(input, given);
  const { reply, calls = [] } = conversation.turn ?? {};
  const waiting = partsOfType(reply ? [reply] : [], 'tool-approval-request').filter(({ approvalId, toolCallId }) =>
    calls.some((call) => call.id === toolCallId && !call.result && (call.subRun || call.approvalId === approvalId)),
  );
  const asked = [...waiting.map(({ approvalId }) => approvalId), ...calls.flatMap(innerApprovalsOf)];
  const stray = given.find(({ approvalId }) => !asked.includes(approvalId));
  if (!stray) return conversation;
  const fix = "Pass the paused run's `messages` as the input, and use an approvalId from its `pendingApprovals`.";
  throw new TypeError(`No call in these messages waits for the approval "${stray.approvalId}". ${fix}`);
}

function innerApprovalsOf({ result, subRun }: TurnCall): readonly string[] {
  return (!result && subRun?.approvalIds) || [];
}
