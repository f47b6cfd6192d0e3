import { type InputMessage, type Message, partsOf, partsOfType } from '../../diagnostics/record/messages.js';
import type { Decided } from '../host/host-approvals.js';

/** A decision that a conversation ends with. */
export interface Decision extends Decided {
  readonly approved: boolean;
  readonly reason: string | undefined;
  readonly by: string | undefined;
  /** The messages have the call's result already. */
  readonly done: boolean;
}

/** The decisions in a conversation's last message, with the calls that they are about. A denial anywhere overrules one. */
export function decisionsIn(conversation: readonly InputMessage[]): Decision[] {
  const messages = conversation as readonly Message[];
  const last = messages.at(-1);
  if (last?.role !== 'tool') return [];
  const parts = messages.flatMap(partsOf);
  const denials = partsOfType(messages, 'tool-approval-response').filter(({ approved }) => approved !== true);
  return partsOfType([last], 'tool-approval-response').flatMap((answer): Decision[] => {
    const { approvalId } = answer;
    const since = parts.slice(
      parts.findIndex((part) => part.type === 'tool-approval-request' && part.approvalId === approvalId),
    );
    const request = since
      .filter((part) => part.type === 'tool-approval-request')
      .findLast((part) => part.approvalId === approvalId);
    const id = request?.toolCallId;
    const call = parts.filter((part) => part.type === 'tool-call').findLast((part) => part.toolCallId === id);
    if (!call) return [];
    // `convertToModelMessages` gives a fresh denial this kind of result, and one that was dealt with another.
    const done = since.some(
      (part) => part.type === 'tool-result' && part.toolCallId === id && part.output.type !== 'execution-denied',
    );
    const denial = denials.find((part) => part.approvalId === approvalId);
    const { toolCallId, toolName, input } = call;
    const shown: unknown = Reflect.get(request ?? {}, 'reason');
    const answered = typeof shown === 'string' ? (ask: string) => `\n${shown}\n`.includes(`\n${ask}\n`) : undefined;
    const { reason, by } = denial ?? answer;
    return [{ id: toolCallId, toolName, input, key: approvalId, answered, approved: !denial, reason, by, done }];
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
