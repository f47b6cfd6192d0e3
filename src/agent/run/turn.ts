import type { Delivery } from '../../arguments/decoder.js';
import type {
  ApprovalResponsePart,
  AssistantPart,
  Message,
  ToolOutput,
  ToolResultPart,
} from '../../diagnostics/record/messages.js';
import type { Resumed } from '../../tools/call/call-tool.js';
import { deepFreeze } from '../../values/copy.js';
import type { JsonValue } from '../../values/json-value.js';

/** One call of a turn, and what has become of it. */
export interface TurnCall {
  readonly id: string;
  readonly toolName: string;
  /** The arguments' text as it arrived. */
  readonly raw: string;
  readonly delivery: Delivery;
  /** The arguments may look whole and not be: the reply was cut off, and its provider package has closed the brackets. */
  readonly doubtful?: boolean;
  readonly resumed?: Resumed;
  result?: ToolResultPart;
  approvalId?: string;
  /** For a call that waits: arguments that decode to the same values after any trip through JSON. */
  input?: JsonValue;
}

/** A reply that asks for tool calls, until all of them have their results. */
export interface Turn {
  readonly reply: Message;
  readonly calls: readonly TurnCall[];
  readonly decisions?: readonly ApprovalResponsePart[];
  /** What the user wrote after a paused run. It must come after the results. */
  readonly followedBy?: readonly Message[];
}

/** The part that answers a call. */
export function resultPart(call: Pick<TurnCall, 'id' | 'toolName'>, output: ToolOutput): ToolResultPart {
  return { type: 'tool-result', toolCallId: call.id, toolName: call.toolName, output };
}

/** The reply with all that a later run needs to take up the calls that wait. */
function withWaitingCalls({ reply, calls }: Turn): Message {
  if (reply.role !== 'assistant' || typeof reply.content === 'string') return reply;
  const callWith = (id: string): TurnCall | undefined => calls.find((call) => call.id === id);
  const content = reply.content.flatMap((part): AssistantPart[] => {
    if (part.type === 'tool-approval-request') return callWith(part.toolCallId) ? [] : [part];
    const call = part.type === 'tool-call' ? callWith(part.toolCallId) : undefined;
    if (part.type !== 'tool-call' || !call) return [part];
    const { approvalId, input = part.input } = call;
    const request = approvalId ? [{ type: 'tool-approval-request' as const, approvalId, toolCallId: call.id }] : [];
    return [{ ...part, input }, ...request];
  });
  return deepFreeze({ ...reply, content });
}

/** A turn as messages: the reply, and the results so far in the order of the calls. */
export function messagesOfTurn(turn: Turn): Message[] {
  const content: (ToolResultPart | ApprovalResponsePart)[] = turn.decisions ? [...turn.decisions] : [];
  let waiting = false;
  for (const { result } of turn.calls) {
    if (result) content.push(result);
    else waiting = true;
  }
  const messages = [waiting ? withWaitingCalls(turn) : turn.reply];
  if (content.length > 0) messages.push(deepFreeze({ role: 'tool', content }));
  if (turn.followedBy) messages.push(...turn.followedBy);
  return messages;
}
