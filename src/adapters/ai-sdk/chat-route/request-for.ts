import type { ChatRequest } from '../../../conversations/chat-entries.js';
import type { ChatRun, ChatState } from '../../../conversations/chat-state.js';
import { ConversationError } from '../../../conversations/conversation-error.js';
import { readRequest } from '../../../conversations/read-request.js';
import type { Sent, SentDecision } from './read-body.js';
import { Refusal } from './refusal.js';

/** The id under which a browser knows the message that started a run. */
export function messageIdOf({ request, record }: ChatRun): string {
  return request.messageId ?? record.runId;
}

/** A browser sends a decision again until its call has an output. If the request also has something new, the repeated decisions are left out. */
function freshDecisions({ said, decisions }: Sent, { summary, decided }: ChatState): readonly SentDecision[] {
  const waits = ({ approvalId }: SentDecision): boolean =>
    summary?.waiting.some((each) => each.approvalId === approvalId) ?? false;
  if (said) return decisions.filter(waits);
  if (!decisions.some(waits)) return decisions;
  return decisions.filter((each) => waits(each) || decided.get(each.approvalId)?.approved !== each.approved);
}

/**
 * Turns a browser's request into a request to the conversation. A message that the conversation already has is not
 * added again. If that message's run failed, the conversation continues from where it stopped.
 */
export function requestFor(sent: Sent, by: string, state: ChatState): ChatRequest {
  const decisions = freshDecisions(sent, state).map(({ approvalId, ...decision }) => [approvalId, { ...decision, by }]);
  const request = readRequest(sent.said && [sent.said.message], Object.fromEntries(decisions));
  if (!sent.said) return request;
  const { id } = sent.said;
  const earlier = state.runs.findLast((run) => run.request.said.length > 0 && messageIdOf(run) === id);
  if (!earlier || state.claim) return { ...request, messageId: id };
  if (earlier.request.messageId && JSON.stringify(earlier.request.said) !== JSON.stringify(request.said))
    throw new Refusal(409, "A message can't be changed once it is sent. Send a new one.");
  if (state.summary?.waiting.length || earlier !== state.runs.findLast((run) => run.request.said.length > 0))
    throw new ConversationError('nothing_to_do', 'This message has been answered already.');
  return { said: [], decisions: [] };
}
