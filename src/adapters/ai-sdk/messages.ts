import { type InputMessage, type Message, partsOf } from '../../diagnostics/record/messages.js';
import type { HostCall } from '../host/host-run.js';

/** A decision that a conversation ends with. */
export interface Decision extends HostCall {
  readonly approvalId: string;
  readonly approved: boolean;
  readonly reason: string | undefined;
}

/** The decisions in a conversation's last message that no run has acted on yet, with the calls that they are about. */
export function decisionsIn(conversation: readonly InputMessage[]): Decision[] {
  const messages = conversation as readonly Message[];
  const last = messages.at(-1);
  if (last?.role !== 'tool') return [];
  const parts = messages.flatMap(partsOf);
  return last.content.flatMap((answer): Decision[] => {
    if (answer.type !== 'tool-approval-response') return [];
    const { approvalId, approved, reason } = answer;
    const requests = parts.filter((part) => part.type === 'tool-approval-request');
    const id = requests.findLast((part) => part.approvalId === approvalId)?.toolCallId;
    const call = parts.filter((part) => part.type === 'tool-call').findLast((part) => part.toolCallId === id);
    // `convertToModelMessages` gives a fresh denial this kind of result, and one that was dealt with another.
    const done = last.content.some(
      (part) => part.type === 'tool-result' && part.toolCallId === id && part.output.type !== 'execution-denied',
    );
    if (!call || done) return [];
    return [{ id: call.toolCallId, toolName: call.toolName, input: call.input, approvalId, approved, reason }];
  });
}

/** Messages with each file's content bare, as the record keeps it. The AI SDK tags it with its kind. */
export function withBareFiles(messages: readonly InputMessage[]): InputMessage[] {
  return messages.map((message) => {
    if (typeof message.content === 'string' || message.role === 'tool') return message;
    const content = message.content.map((part) => {
      const data: unknown = Reflect.get(part, 'data');
      if (typeof data !== 'object' || data === null || !('type' in data)) return part;
      const { data: bytes, url, text } = data as { data?: unknown; url?: URL; text?: string };
      return { ...part, data: bytes ?? url ?? Buffer.from(text ?? '').toString('base64') };
    });
    return { ...message, content };
  });
}
