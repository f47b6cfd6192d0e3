// A conversation as `useChat` would have it after following every run. The records go through the code that a live
// stream does, and the AI SDK's own reader makes messages of the chunks.
import { readUIMessageStream, type UIMessage, type UIMessageChunk } from 'ai';
import type { ChatRun } from '../../../conversations/chat-state.js';
import type { RunEvent, RunEventBody } from '../../../diagnostics/live/events.js';
import { fileOf } from '../../../diagnostics/record/files.js';
import { isToolCall, type Message, partsOf } from '../../../diagnostics/record/messages.js';
import type { PendingApproval, ToolCallDiagnostics } from '../../../diagnostics/record/types.js';
import { addDecisions, chunkForAi6 } from '../ai-6/client.js';
import { isAi6 } from '../major.js';
import { urlOf } from '../ui-chunks.js';
import { askingFor, HeldChunks } from './held-chunks.js';
import { messageIdOf } from './request-for.js';

const NOT_RUN = 'The call was not run.';

/** A reply, or a call that one asked for. */
type Step = Message | ToolCallDiagnostics;

/** All that the conversation has asked approval for, by approval id. */
type Asked = ReadonlyMap<string, PendingApproval>;

/** The state of a conversation after its last run. */
export interface Standing {
  readonly running: boolean;
  readonly pendingApprovals: readonly PendingApproval[];
}

function partsShown(message: Message): UIMessage['parts'] {
  return partsOf(message).flatMap((part): UIMessage['parts'] => {
    if (part.type === 'text') return [{ type: 'text', text: part.text }];
    if (part.type !== 'file' && part.type !== 'image') return [];
    const file = fileOf(part);
    const filename = 'filename' in part && part.filename ? { filename: part.filename } : {};
    return [{ type: 'file', mediaType: file.mediaType, url: urlOf(file), ...filename }];
  });
}

function saidIn(run: ChatRun): UIMessage[] {
  const shown = run.request.said.filter(({ role }) => role === 'user' || role === 'assistant');
  const id = messageIdOf(run);
  return shown
    .map((message, index) => ({
      id: index === shown.length - 1 ? id : `${id}-${index}`,
      role: message.role as UIMessage['role'],
      parts: partsShown(message),
    }))
    .filter(({ parts }) => parts.length > 0);
}

/** A run's replies and calls in order, without text that a check withdrew or had yet to pass. */
function stepsOf({ record }: ChatRun): Step[] {
  const calls = record.toolCalls.filter(({ callerSequence }) => callerSequence === undefined);
  const endedWell = record.status === 'succeeded' || record.status === 'paused';
  const lastMade = calls.findLast((call) => call.refusal !== 'stopped' && !call.providerExecuted)?.sequence ?? -1;
  const replies = record.chatCompletions.flatMap(({ sequence, succeeded, response }) => {
    if (!succeeded || !response) return [];
    const stands =
      (endedWell || sequence < lastMade) && !record.refusedAnswers.some((each) => each.sequence === sequence);
    const parts = partsOf(response);
    if (!stands && !parts.some(isToolCall)) return [];
    return {
      sequence,
      step: { ...response, content: parts.filter((part) => stands || part.type !== 'text') } as Message,
    };
  });
  const steps = [...replies, ...calls.map((call) => ({ sequence: call.sequence, step: call }))];
  return steps.sort((a, b) => a.sequence - b.sequence).map(({ step }) => step);
}

/** The chunks of the steps that answer one message. `standing` is given for the conversation's last. */
function chunksOf(
  steps: readonly Step[],
  sendReasoning: boolean,
  asked: Asked,
  standing: Standing | undefined,
): UIMessageChunk[] {
  const live = new HeldChunks(sendReasoning);
  const of = (event: object): UIMessageChunk[] => live.of({ ...(event as RunEventBody), runId: '' } as RunEvent);
  const chunks: UIMessageChunk[] = [];
  const open = new Set<string>();
  const closeOpen = (): void => {
    for (const toolCallId of open) chunks.push({ type: 'tool-output-error', toolCallId, errorText: NOT_RUN });
    open.clear();
  };
  for (const step of steps) {
    if ('role' in step) {
      closeOpen();
      for (const call of partsOf(step).filter(isToolCall)) if (!call.providerExecuted) open.add(call.toolCallId);
      const completion = { succeeded: true, response: step };
      chunks.push(...of({ type: 'completion-start' }), ...of({ type: 'completion-end', completion }));
    } else if (open.delete(step.id)) chunks.push(...endOf(step, of({ type: 'tool-call-end', call: step }), asked));
  }
  const { running = false, pendingApprovals = [] } = standing ?? {};
  chunks.push(...pendingApprovals.filter(({ toolCallId }) => open.delete(toolCallId)).map(askingFor));
  if (!running && pendingApprovals.length === 0) closeOpen();
  return chunks;
}

/** A call's output, after the decision that it waited for. */
function endOf(
  { id: toolCallId, approval }: ToolCallDiagnostics,
  output: UIMessageChunk[],
  asked: Asked,
): UIMessageChunk[] {
  if (approval?.via !== 'approvals') return output;
  const { approvalId, approved, reason } = approval;
  const pending = asked.get(approvalId);
  return [
    pending ? askingFor(pending) : { type: 'tool-approval-request', approvalId, toolCallId },
    { type: 'tool-approval-response', approvalId, approved, ...(reason !== null && { reason }) },
    ...(approved ? output : [{ type: 'tool-output-denied' as const, toolCallId }]),
  ];
}

async function messageOf(id: string, chunks: readonly UIMessageChunk[]): Promise<UIMessage[]> {
  const stream = new ReadableStream<UIMessageChunk>({
    start(controller) {
      for (const chunk of isAi6() ? chunks.flatMap(chunkForAi6) : chunks) controller.enqueue(chunk);
      controller.close();
    },
  });
  let last: UIMessage | undefined;
  for await (last of readUIMessageStream({ stream, terminateOnError: true }));
  if (last && isAi6()) addDecisions(last, chunks);
  return last ? [{ ...last, id }] : [];
}

/** The messages of a conversation, for `useChat` to start from. */
export async function uiMessagesOf(
  runs: readonly ChatRun[],
  standing: Standing,
  sendReasoning: boolean,
): Promise<UIMessage[]> {
  const messages: UIMessage[] = [];
  const asked = new Map(runs.flatMap(({ record }) => record.pendingApprovals).map((each) => [each.approvalId, each]));
  for (let start = 0, end = 1; start < runs.length; start = end++) {
    while (runs[end]?.request.said.length === 0) end++;
    const first = runs[start] as ChatRun;
    const next = runs[end];
    // Decisions that came with a new message ended their calls in that message's run.
    const later = next ? stepsOf(next) : [];
    const firstReply = later.findIndex((step) => 'role' in step);
    const steps = [
      ...runs.slice(start, end).flatMap(stepsOf),
      ...(firstReply < 0 ? later : later.slice(0, firstReply)),
    ];
    const chunks = chunksOf(steps, sendReasoning, asked, next ? undefined : standing);
    messages.push(...saidIn(first), ...(await messageOf(`${first.record.runId}-reply`, chunks)));
  }
  return messages;
}
