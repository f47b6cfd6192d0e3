import { type Message, type MessagePart, partsOf } from '../diagnostics/record/messages.js';
import { describeParts } from '../tools/content.js';
import { toPlainText } from '../values/plain-json.js';

/** A message as text. Files are named, and never loaded. */
export interface MessageView {
  readonly role: string;
  readonly parts: readonly { readonly label: string; readonly text: string; readonly code?: true }[];
}

/** The end of a conversation. */
export interface MessagesView {
  readonly messages: readonly MessageView[];
  /** How many come before these. */
  readonly earlier: number;
}

function partView(part: MessagePart): MessageView['parts'][number] {
  if (part.type === 'text' || part.type === 'reasoning')
    return { label: part.type === 'text' ? '' : 'Reasoning', text: toPlainText(part.text) };
  if (part.type === 'tool-call') return { label: `Calls ${part.toolName}`, text: toPlainText(part.input), code: true };
  if (part.type !== 'tool-result') {
    const file = 'filename' in part ? part.filename : undefined;
    return { label: String(part.type), text: [file, 'mediaType' in part && part.mediaType].filter(Boolean).join(', ') };
  }
  const { output, toolName } = part;
  const text =
    output?.type === 'content'
      ? describeParts(output.value)
      : toPlainText(output?.type === 'execution-denied' ? (output.reason ?? 'Denied.') : output?.value);
  return { label: `Result of ${toolName}`, text, code: true };
}

export function messageView(message: Message): MessageView {
  return { role: String(message.role), parts: (partsOf(message) ?? []).map(partView) };
}

/** The last `limit` of some messages. */
export function messagesView(messages: readonly Message[], limit: number): MessagesView {
  return { messages: messages.slice(-limit).map(messageView), earlier: Math.max(0, messages.length - limit) };
}
