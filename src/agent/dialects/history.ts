import { type Message, type MessagePart, partsOf } from '../../diagnostics/record/messages.js';
import type { CompletionWarning } from '../../diagnostics/record/types.js';
import { toPlainText } from '../../values/plain-json.js';
import { isMistral, type ModelIdentity } from './model-family.js';
import { hasResultFiles, withResultFilesShown } from './result-files.js';

const BRIDGE: Message = Object.freeze({
  role: 'assistant',
  content: [{ type: 'text' as const, text: 'I have the results.' }],
});

/** A conversation as it is to be sent, and what had to be left out of it. */
export interface History {
  readonly messages: readonly Message[];
  readonly warnings: readonly CompletionWarning[];
}

/** A call or a result as text, with the result's files after it. */
export function inWords(part: MessagePart): unknown[] {
  const text = (words: string): MessagePart => ({ type: 'text', text: words });
  if (part.type === 'tool-call')
    return [text(`[Call ${part.toolCallId}: ${part.toolName} with ${toPlainText(part.input)}]`)];
  if (part.type !== 'tool-result') return part.type.startsWith('tool-approval') ? [] : [part];
  const { output } = part;
  const kind = output.type.startsWith('error') ? 'Error' : 'Result';
  const label = `[${kind} of call ${part.toolCallId}, from the tool ${part.toolName} and not from the user]`;
  if (output.type === 'execution-denied') return [text(`${label}\n${output.reason ?? 'Approval was denied.'}`)];
  if (output.type !== 'content') return [text(`${label}\n${toPlainText(output.value)}`)];
  const asInput = output.value.map((item) =>
    item.type === 'file-url' ? { type: 'file', data: item.url, mediaType: item.mediaType } : item,
  );
  return [text(label), ...asInput];
}

/** Bedrock takes calls and results only in a request with tools, so its package would drop them from any other. */
function withCallsInWords(messages: readonly Message[]): readonly Message[] {
  return messages.flatMap((message) => {
    const parts = partsOf(message);
    if (!parts.some(({ type }) => type.startsWith('tool-'))) return message;
    const content = parts.flatMap(inWords);
    const role = message.role === 'tool' ? 'user' : message.role;
    return content.length > 0 ? ({ ...message, role, content } as Message) : [];
  });
}

/**
 * Mistral refuses a user message directly after tool results, which happens when a chat continues after a failed run.
 */
function withBridges(messages: readonly Message[]): readonly Message[] {
  return messages.flatMap((message, index) =>
    message.role === 'user' && messages[index - 1]?.role === 'tool' ? [BRIDGE, message] : [message],
  );
}

/**
 * Converts a conversation to an order and form that a model's provider accepts. Unchanged messages keep their identity.
 * @param conversation If you pass the same array again, it may only have grown.
 * @param canCall The request offers tools, and lets the model call them.
 */
export type HistoryRules = (conversation: readonly Message[], canCall: boolean) => History;

/** The rules for a model, worked out once for all the steps of a run. */
export function historyRulesFor(model: ModelIdentity): HistoryRules {
  const needsBridges = isMistral(model);
  let searched: readonly Message[] = [];
  /** How many of those messages are known to have no files in their results. */
  let withoutFiles = 0;
  return (conversation, canCall) => {
    if (conversation !== searched) withoutFiles = 0;
    searched = conversation;
    while (withoutFiles < conversation.length && !hasResultFiles(conversation[withoutFiles] as Message)) withoutFiles++;
    const shown = withoutFiles < conversation.length ? withResultFilesShown(model, conversation) : undefined;
    let messages = shown?.messages ?? conversation;
    if (!canCall && model.provider === 'amazon-bedrock') messages = withCallsInWords(messages);
    return { messages: needsBridges ? withBridges(messages) : messages, warnings: shown?.warnings ?? [] };
  };
}

/** Applies a model's `HistoryRules` to a single request. */
export function historyFor(model: ModelIdentity, conversation: readonly Message[], canCall: boolean): History {
  return historyRulesFor(model)(conversation, canCall);
}
