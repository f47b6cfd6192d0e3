// What a caller asks of a conversation, and whether the conversation can do it.
import type { RunInput } from '../agent/options.js';
import { inputMessagesOf } from '../agent/run/read-conversation.js';
import { partsOfType } from '../diagnostics/record/messages.js';
import { sealMessage } from '../diagnostics/record/request-chain.js';
import type { ApprovalRecord } from '../diagnostics/record/types.js';
import { type ApprovalDecision, decided, requireDecision } from '../tools/call/approval.js';
import { shorten } from '../values/shorten.js';
import type { ChatRequest } from './chat-entries.js';
import type { ChatState } from './chat-state.js';
import { ConversationError } from './conversation-error.js';
import { hasExpired } from './summary.js';

const EXPIRED = { approved: false, reason: 'Nobody decided in time, and the request expired.' };

/** @throws TypeError if the input or a decision is malformed. */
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
    throw new ConversationError(
      'expired',
      'This approval has expired (see approvalExpiryMs), so the call will not run. Send a new message to have the model ask again.',
    );
  if (waiting) return;
  if (earlier) throw alreadyDecided(earlier);
  // A run in progress may be about to ask for this approval.
  if (!state.claim)
    throw new ConversationError(
      'not_waiting',
      `No call in this chat waits for the approval ${JSON.stringify(shorten(approvalId, 100))}. Use an approvalId from chat.pendingApprovals().`,
    );
}

/** Whether the model has yet to answer the conversation, or calls wait. */
function isUnanswered({ messages, summary, runs }: ChatState): boolean {
  const last = runs.at(-1);
  // A run that `stopWhen` ended is finished, although its messages end in tool results as a failed run's do. The
  // exception is a run that stopped before the model saw the new input.
  if (last?.record.endedBy) return last.request.said.length > 0 && last.record.chatCompletions.length === 0;
  return Boolean(summary?.waiting.length) || (messages.length > 0 && messages.at(-1)?.role !== 'assistant');
}

/**
 * Returns the request to run, with a denial added for each expired approval.
 * @throws ConversationError if the request can't be served. While another run is in progress, it throws only for
 * problems that the other run can't change.
 */
export function admit(state: ChatState, request: ChatRequest): ChatRequest {
  const { said, decisions } = request;
  for (const { approvalId } of decisions) requireWaiting(state, approvalId);
  if (state.claim) return request;
  const waiting = state.summary?.waiting ?? [];
  if (waiting.length > 0 && partsOfType(said, 'tool-approval-response').length > 0)
    throw new TypeError(
      'A conversation does not accept tool-approval-response parts. Pass decisions as the option `approvals`: chat.run(agent, { approvals: { [approvalId]: true } }).',
    );
  if (said.length === 0 && !isUnanswered(state))
    throw new ConversationError(
      'nothing_to_do',
      "The conversation has nothing to go on with: it is empty, or its last run has finished. Pass a message: chat.run(agent, 'Hello.').",
    );
  const lapsed = waiting.filter(hasExpired).map(({ approvalId }) => decided(approvalId, EXPIRED, 'approvals'));
  return { ...request, decisions: [...decisions, ...lapsed] };
}
