import type { LanguageModelV4Content } from '@ai-sdk/provider';
import { replayableInput } from '../../arguments/replayable-input.js';
import type { CompletionEnd } from '../../diagnostics/live/builder.js';
import type { AssistantPart, Message, ProviderOptions } from '../../diagnostics/record/messages.js';
import { deepFreeze } from '../../values/copy.js';
import type { JsonValue } from '../../values/json-value.js';
import { toPlainJson } from '../../values/plain-json.js';
import type { TurnCall } from '../run/turn.js';
import { isCutOff } from './finish-reasons.js';
import type { Received } from './read-stream.js';
import { tokensOf } from './usage.js';

/** A reply as the conversation keeps it, and the calls in it that are ours to make. */
export interface ReadReply {
  readonly message: Message;
  readonly calls: readonly TurnCall[];
  /** The reply ended before the model meant it to. */
  readonly cutOff: boolean;
}

/** What reading a reply needs to know of the request. */
export interface ReplyContext {
  /** Whether the provider package may have parsed a call's arguments and printed them again, by how they arrived. */
  readonly reprinted: { readonly whole: boolean; readonly inDeltas: boolean };
  toolName(providerName: string): string;
  /** An id that no other call in the conversation has. */
  uniqueId(providerId: string): string;
}

/** A file's content as base64 or a URL, from its form in either specification. */
function fileData(data: unknown): string {
  const json = toPlainJson(data) as string | { data?: string; url?: string };
  return typeof json === 'string' ? json : (json.data ?? json.url ?? '');
}

function otherPart(content: LanguageModelV4Content): AssistantPart | undefined {
  switch (content.type) {
    case 'text':
    case 'reasoning':
      // An empty part is worth keeping only for the signature that it carries.
      return content.text || content.providerMetadata ? { type: content.type, text: content.text } : undefined;
    case 'file':
    case 'reasoning-file':
      return { type: content.type, data: fileData(content.data), mediaType: content.mediaType };
    case 'custom':
      return { type: 'custom', kind: content.kind };
    case 'tool-call': {
      const { toolCallId, toolName, input } = content;
      return { type: 'tool-call', toolCallId, toolName, input: replayableInput(input), providerExecuted: true };
    }
    case 'tool-result': {
      if (content.preliminary) return undefined;
      const output = {
        type: content.isError ? 'error-json' : 'json',
        value: toPlainJson(content.result) as JsonValue,
      } as const;
      return { type: 'tool-result', toolCallId: content.toolCallId, toolName: content.toolName, output };
    }
    default:
      return undefined;
  }
}

/** Reads a reply into a sealed message, with the provider's metadata kept on each part to go back unchanged. */
export function readReply(received: Received, context: ReplyContext): ReadReply {
  const cutOff = isCutOff(received.finishReason?.unified);
  const lastCall = cutOff ? received.content.findLast(({ type }) => type === 'tool-call') : undefined;
  const content: AssistantPart[] = [];
  const calls: TurnCall[] = [];
  for (const item of received.content) {
    let part: AssistantPart | undefined;
    if (item.type === 'tool-call' && !item.providerExecuted) {
      const id = context.uniqueId(item.toolCallId);
      const toolName = context.toolName(item.toolName);
      const raw = item.input;
      const reprinted = context.reprinted[received.spelledOut?.has(item) ? 'inDeltas' : 'whole'];
      const cut = item === lastCall || received.unfinished?.has(item) === true;
      // Provider packages turn arguments that never came into `{}`, and those that reprint close whatever was open.
      calls.push({
        id,
        toolName,
        raw,
        delivery: { reprinted, cutOff: cut },
        doubtful: cut && (reprinted || raw.trim() === '{}'),
      });
      part = { type: 'tool-call', toolCallId: id, toolName, input: replayableInput(raw) };
    } else part = otherPart(item);
    if (!part) continue;
    if (item.providerMetadata)
      Object.assign(part, { providerOptions: toPlainJson(item.providerMetadata) as ProviderOptions });
    content.push(part);
  }
  return { message: deepFreeze({ role: 'assistant', content }), calls, cutOff };
}

/** What the record keeps of a reply besides its message. */
export function completionEndOf(received: Omit<Received, 'content'>): CompletionEnd {
  const { usage, interimTokens, finishReason, response } = received;
  return {
    tokens: tokensOf(usage, interimTokens),
    finishReason: finishReason?.unified,
    responseModel: response?.modelId,
    responseId: response?.id,
  };
}
