import type { UIMessageChunk } from 'ai';
import type { RunResult } from '../../../agent/options.js';
import type { RunEvent } from '../../../diagnostics/live/events.js';
import { type Message, partsOf } from '../../../diagnostics/record/messages.js';
import type { PendingApproval } from '../../../diagnostics/record/types.js';
import { toPlainJson } from '../../../values/plain-json.js';
import { UIChunks } from '../ui-chunks.js';
import type { SentDecision } from './read-body.js';

/** Providers' signatures and a paused sub-agent's messages stay on the server, since the browser never sends them back. */
function withoutMetadata(chunk: UIMessageChunk): UIMessageChunk {
  const { providerMetadata: _, ...rest } = chunk as { providerMetadata?: unknown };
  return rest as UIMessageChunk;
}

/** An approval request. Its descriptor has the call that would run, which a check may have corrected or a sub-agent may have made. */
export function askingFor({
  approvalId,
  toolCallId,
  toolName,
  arguments: args,
  reason,
}: PendingApproval): UIMessageChunk {
  const approvalDescriptor = { toolName, arguments: toPlainJson(args) };
  return { type: 'tool-approval-request', approvalId, toolCallId, approvalDescriptor, ...(reason && { reason }) };
}

/** The messages as they would be, had the browser's decisions come in them. */
function withDecisions(messages: readonly Message[], decisions: readonly SentDecision[]): Message[] {
  const last = messages.at(-1);
  if (last?.role === 'user') return [last];
  const responses = decisions.map((decision) => ({ type: 'tool-approval-response', ...decision }));
  const results = last?.role === 'tool' ? partsOf(last) : [];
  const reply = messages.findLast(({ role }) => role !== 'tool') as Message;
  return [reply, { role: 'tool', content: [...results, ...responses] } as Message];
}

/** The chunks of a run whose conversation the server holds. */
export class HeldChunks extends UIChunks {
  readonly #decisions: readonly SentDecision[];

  constructor(sendReasoning: boolean, decisions: readonly SentDecision[] = []) {
    super(sendReasoning);
    this.#decisions = decisions;
  }

  override of(event: RunEvent): UIMessageChunk[] {
    return super.of(event).map(withoutMetadata);
  }

  override ofResult(result: RunResult<unknown>): UIMessageChunk[] {
    return super.ofResult(result).map((chunk) => {
      if (chunk.type !== 'tool-approval-request') return withoutMetadata(chunk);
      return askingFor(
        result.pendingApprovals.find(({ approvalId }) => approvalId === chunk.approvalId) as PendingApproval,
      );
    });
  }

  protected override resume(messages: readonly Message[]): UIMessageChunk[] {
    return super.resume(withDecisions(messages, this.#decisions));
  }
}
