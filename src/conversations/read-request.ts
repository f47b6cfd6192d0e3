// What a caller asks of a conversation, and whether the conversation can do it.
import type { RunInput } from '../agent/options.js';
import { inputMessagesOf } from '../agent/run/read-conversation.js';
import { partsOfType } from '../diagnostics/record/messages.js';
import { sealMessage } from '../diagnostics/record/request-chain.js';
import type { ApprovalRecord } from '../diagnostics/record/types.js';
import { type ApprovalDecision, decided, requireDecision } from '../tools/call/approval.js';
import type { ChatRequest } from './chat-entries.js';
import type { ChatState } from './chat-state.js';
import { ConversationError } from './conversation-error.js';
import { hasExpired } from './summary.js';

const EXPIRED = { approved: false, reason: 'Nobody decided in time, and the request expired.' };

/** @throws TypeError for input that is no messages, or for what is no decision. */
export function readRequest(
  input: RunInput | undefined,
  approvals: Readonly<Record<string, ApprovalDecision>> = {},
): ChatRequest {
  const said = input === undefined ? [] : inputMessagesOf(input).map(sealMessage);
  const decisions = Object.entries(approvals).map(([approvalId, decision]) => {
    requireDecision(decision);
    return decided(approvalId, decision, 'approvals');
  });
  return { said, decisions };
}

function alreadyDecided({ approved, by }: ApprovalRecord): ConversationError {
  const how = `${approved ? 'approved' : 'denied'} already${by === undefined ? '' : `, by ${by}`}`;
  return new ConversationError('already_decided', `This call has been ${how}. A decision counts once.`);
}

function requireWaiting(state: ChatState, approvalId: string): void {
  const waiting = state.unfinished ? undefined : state.summary?.waiting.find((each) => each.approvalId === approvalId);
  const earlier = state.decided.get(approvalId);
  if (waiting ? hasExpired(waiting) : earlier?.reason === EXPIRED.reason)
    throw new ConversationError('expired', 'It is too late to decide on this call: its approval has expired.');
  if (waiting) return;
  if (earlier) throw alreadyDecided(earlier);
  // A run that goes on may be about to ask for it.
  if (!state.claim) throw new ConversationError('not_waiting', 'No call in this conversation waits for that approval.');
}

/** Whether the model has yet to answer the conversation, or calls wait. */
function isUnanswered({ messages, summary, runs }: ChatState): boolean {
  const last = runs.at(-1);
  // Its messages end in results, as after a failure, but it is over. Only words that the model never got are still open.
  if (last?.record.endedBy) return last.request.said.length > 0 && last.record.chatCompletions.length === 0;
  return Boolean(summary?.waiting.length) || (messages.length > 0 && messages.at(-1)?.role !== 'assistant');
}

/**
 * The request as the conversation will run it, with a denial for each approval that has expired.
 * @throws ConversationError if it can't. While another run goes on, it throws only for what will stay so.
 */
export function admit(state: ChatState, request: ChatRequest): ChatRequest {
  const { said, decisions } = request;
  for (const { approvalId } of decisions) requireWaiting(state, approvalId);
  if (state.claim) return request;
  const waiting = state.summary?.waiting ?? [];
  if (waiting.length > 0 && partsOfType(said, 'tool-approval-response').length > 0)
    throw new TypeError('A conversation takes decisions as the option `approvals`, and not inside messages.');
  if (said.length === 0 && !isUnanswered(state))
    throw new ConversationError('nothing_to_do', 'The conversation has nothing to go on with. Give it a message.');
  const lapsed = waiting.filter(hasExpired).map(({ approvalId }) => decided(approvalId, EXPIRED, 'approvals'));
  return { ...request, decisions: [...decisions, ...lapsed] };
}
