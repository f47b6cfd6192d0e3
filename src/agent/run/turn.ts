import type { Delivery } from '../../arguments/decoder.js';
import { feedbackOn } from '../../diagnostics/record/feedback.js';
import type {
  ApprovalResponsePart,
  AssistantPart,
  Message,
  ToolCallPart,
  ToolOutput,
  ToolResultPart,
} from '../../diagnostics/record/messages.js';
import type { ApprovalRecord } from '../../diagnostics/record/types.js';
import type { Resumed } from '../../tools/call/call-request.js';
import { deepFreeze } from '../../values/copy.js';
import type { JsonValue } from '../../values/json-value.js';

/** A sub-agent that has paused. Saved messages hold this, under `providerOptions.onrecord` of its call's part. */
export interface PausedSubRun {
  /** Its call's idempotency key. */
  readonly key: string;
  /** The decision that let its call start, if that needed one. */
  readonly approval?: ApprovalRecord;
  /** Its runs so far. */
  readonly runIds: readonly string[];
  readonly messages: readonly Message[];
  /** The approvals that it waits for, including those of its own sub-agents. */
  readonly approvalIds: readonly string[];
}

/** One call of a turn, with its result or the state that it needs to resume. */
export interface TurnCall {
  readonly id: string;
  readonly toolName: string;
  /** The arguments' text as it arrived. */
  readonly raw: string;
  readonly delivery: Delivery;
  /** The arguments may only look complete: the reply was cut off, and the provider package closed the brackets. */
  readonly doubtful?: boolean;
  /** Why a doubtful call is refused, if it was not cut off. The model is sent this text. */
  readonly problem?: string | undefined;
  readonly resumed?: Resumed;
  readonly result?: ToolResultPart | undefined;
  readonly approvalId?: string | undefined;
  /** For a call that waits: arguments that decode to the same values after any trip through JSON. */
  readonly input?: JsonValue | undefined;
  readonly subRun?: PausedSubRun | undefined;
  /** For its sub-agent: the decisions that the run was resumed with. */
  readonly decisions?: readonly ApprovalRecord[];
}

/** A reply that asks for tool calls. The turn is open until every call has a result. */
export interface Turn {
  readonly reply: Message;
  readonly calls: TurnCall[];
  readonly decisions?: readonly ApprovalResponsePart[];
  /** What the user wrote after a paused run. It must come after the results. */
  readonly followedBy?: readonly Message[];
  /** Why the reply's text was withdrawn. The model is sent this once every call has a result. */
  readonly objection?: string | undefined;
}

/** Builds the `tool-result` part for a call. */
export function resultPart(call: Pick<TurnCall, 'id' | 'toolName'>, output: ToolOutput): ToolResultPart {
  return { type: 'tool-result', toolCallId: call.id, toolName: call.toolName, output };
}

function withSubRun({ providerOptions, ...part }: ToolCallPart, subRun: PausedSubRun | undefined): ToolCallPart {
  const { onrecord: _, ...others } = providerOptions ?? {};
  const options = { ...others, ...(subRun && { onrecord: subRun as unknown as Record<string, JsonValue> }) };
  return Object.keys(options).length > 0 ? { ...part, providerOptions: options } : part;
}

/** Adds to the reply everything that a later run needs to resume the waiting calls. */
function withWaitingCalls({ reply, calls, decisions = [] }: Turn): Message {
  const parts = reply.content as AssistantPart[];
  const waiting = new Map(calls.flatMap((call) => (call.result ? [] : [[call.id, call]])));
  const content = parts.flatMap((part): AssistantPart[] => {
    const call = (part.type === 'tool-call' || part.type === 'tool-approval-request') && waiting.get(part.toolCallId);
    if (!call) return [part];
    const { id: toolCallId, approvalId, subRun } = call;
    const asks = [approvalId ?? [], subRun?.approvalIds ?? []].flat();
    if (part.type === 'tool-approval-request') {
      const answered = subRun && decisions.some((decision) => decision.approvalId === part.approvalId);
      return answered && !asks.includes(part.approvalId) ? [part] : [];
    }
    const requests = asks.map((id) => ({ type: 'tool-approval-request' as const, approvalId: id, toolCallId }));
    return [withSubRun({ ...part, input: call.input ?? part.input }, subRun), ...requests];
  });
  return deepFreeze({ ...reply, content } as Message);
}

/** Removes paused sub-agents' data from a finished turn's reply, so that no provider is sent their conversations. */
function withoutSubRuns({ reply, calls }: Turn): Message {
  if (!calls.some(({ subRun }) => subRun)) return reply;
  const parts = reply.content as AssistantPart[];
  const content = parts.map((part) => (part.type === 'tool-call' ? withSubRun(part, undefined) : part));
  return deepFreeze({ ...reply, content } as Message);
}

/** A turn as messages: the reply, and the results so far in the order of the calls. */
export function messagesOfTurn(turn: Turn): Message[] {
  const content: (ToolResultPart | ApprovalResponsePart)[] = turn.decisions ? [...turn.decisions] : [];
  let waiting = false;
  for (const { result } of turn.calls) {
    if (result) content.push(result);
    else waiting = true;
  }
  const messages = [waiting ? withWaitingCalls(turn) : withoutSubRuns(turn)];
  if (content.length > 0) messages.push(deepFreeze({ role: 'tool', content }));
  if (turn.objection !== undefined && !waiting) messages.push(deepFreeze(feedbackOn('text', turn.objection)));
  if (turn.followedBy) messages.push(...turn.followedBy);
  return messages;
}
