// The chat client of ai 6 fails on a chunk that it does not know. It can't take back a part, be told a decision, or
// hold a reason for an approval. This file gives it the same messages without those chunks, as far as it can hold them.
import { isToolUIPart, type UIMessage, type UIMessageChunk } from 'ai';

const UNKNOWN_TO_CLIENT = ['tool-approval-response', 'custom', 'reasoning-file'];

/** A chunk as ai 6 takes it, if it does. The reason for an approval goes into the descriptor. */
export function chunkForAi6(chunk: UIMessageChunk): UIMessageChunk[] {
  if (UNKNOWN_TO_CLIENT.includes(chunk.type)) return [];
  if (chunk.type !== 'tool-approval-request' || chunk.reason === undefined) return [chunk];
  const { reason, approvalDescriptor, ...request } = chunk;
  return [{ ...request, approvalDescriptor: { ...Object(approvalDescriptor), reason } }];
}

/** Holds back the chunks of a step for as long as a `reset-step` could withdraw them. */
export class StepBuffer {
  #held: UIMessageChunk[] | undefined;

  /** Takes the chunks of one event, and gives those that can be sent now. */
  pass(batch: readonly UIMessageChunk[]): UIMessageChunk[] {
    const sent: UIMessageChunk[] = [];
    for (const chunk of batch.flatMap(chunkForAi6)) {
      if (chunk.type === 'finish-step') sent.push(...this.#release());
      if (chunk.type === 'reset-step') this.#held = [];
      else if (this.#held && !('transient' in chunk)) this.#held.push(chunk);
      else sent.push(chunk);
      if (chunk.type === 'start-step') this.#held = [];
    }
    // A reply that only makes calls is final. Text beside a call can still be withdrawn after the call has ended.
    const makesCalls = this.#held?.some((chunk) => chunk.type === 'tool-input-available' && !chunk.providerExecuted);
    if (makesCalls && !this.#held?.some(({ type }) => type === 'text-start')) sent.push(...this.#release());
    return sent;
  }

  #release(): UIMessageChunk[] {
    const held = this.#held ?? [];
    this.#held = undefined;
    return held;
  }
}

/**
 * The end of a sub-agent's call that went on after a denial inside it. A part can't have both a denial and an output,
 * so the call's part stays denied, and a second part has the output.
 */
export function besideDenial(
  toolName: string,
  input: unknown,
  output: Extract<UIMessageChunk, { toolCallId: string }>,
): UIMessageChunk[] {
  const toolCallId = `ended-${output.toolCallId}`;
  return [
    { type: 'tool-output-denied', toolCallId: output.toolCallId },
    { type: 'tool-input-available', toolCallId, toolName, input },
    { ...output, toolCallId },
  ];
}

/** Puts the decisions among some chunks on the message that was read from the others. */
export function addDecisions({ parts }: UIMessage, chunks: readonly UIMessageChunk[]): void {
  const approvals = parts.filter(isToolUIPart).map(({ approval }) => approval);
  for (const chunk of chunks) {
    if (chunk.type !== 'tool-approval-response') continue;
    const { type: _, approvalId, ...decision } = chunk;
    Object.assign(approvals.find((approval) => approval?.id === approvalId) ?? {}, decision);
  }
}
