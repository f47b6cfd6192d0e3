import { type BaseMessageLike, coerceMessageLikeToMessage } from '@langchain/core/messages';
import { AIMessage, type BaseMessage, ToolMessage } from 'langchain';
import { isBlank, standIn } from '../../agent/dialects/sendable.js';
import type { AssistantPart, Message } from '../../diagnostics/record/messages.js';
import { wellFormed } from '../../values/well-formed.js';

/** A message's text, with a note of its kind in the place of each file. */
export function textOf({ content }: BaseMessage): string {
  if (typeof content === 'string') return content;
  return content.map((block) => (block.type === 'text' ? block.text : `[${block.type}]`)).join('\n');
}

/** LangChain's message as the record's. */
export function messageOf(message: BaseMessage): Message {
  if (ToolMessage.isInstance(message)) {
    const output = { type: message.status === 'error' ? 'error-text' : 'text', value: textOf(message) } as const;
    const toolName = message.name ?? '';
    return { role: 'tool', content: [{ type: 'tool-result', toolCallId: message.tool_call_id, toolName, output }] };
  }
  if (!AIMessage.isInstance(message))
    return { role: message.type === 'system' ? 'system' : 'user', content: textOf(message) };
  const said = message.contentBlocks.flatMap((block): AssistantPart[] => {
    if (block.type === 'reasoning') return [{ type: 'reasoning', text: String(block.reasoning) }];
    return block.type === 'text' && block.text ? [{ type: 'text', text: String(block.text) }] : [];
  });
  const calls = (message.tool_calls ?? []).map(
    ({ id = '', name, args }): AssistantPart => ({ type: 'tool-call', toolCallId: id, toolName: name, input: args }),
  );
  return { role: 'assistant', content: [...said, ...calls] };
}

function withoutBlanks(message: BaseMessage): BaseMessage['content'] {
  const { content } = message;
  const calls = AIMessage.isInstance(message) && Boolean(message.tool_calls?.length);
  if (!calls && !ToolMessage.isInstance(message)) return content;
  if (typeof content === 'string') return !isBlank(content) ? content : calls ? '' : standIn(content);
  // A signature or an item's id can sit on a blank text, and must go back.
  const kept = content.filter(
    ({ type, index: _, text, ...rest }) => type !== 'text' || !isBlank(String(text)) || Object.keys(rest).length > 0,
  );
  if (kept.length === 0 && !calls) return standIn(message.text);
  return kept.length === content.length ? content : kept;
}

/**
 * A message without what providers refuse: half an emoji, an empty result, or blank text before a call. One that has
 * none of them is the same object.
 */
export function sendable<Kind extends BaseMessage>(message: Kind): Kind {
  const content = wellFormed(withoutBlanks(message));
  // A reply of OpenAI's Responses API is sent back from its metadata.
  const metadata = wellFormed(message.response_metadata);
  if (content === message.content && metadata === message.response_metadata) return message;
  return Object.assign(Object.create(Object.getPrototypeOf(message)), message, {
    content,
    response_metadata: metadata,
  });
}

/** A reply without what the model said. Its blocks and items stay, blank, since a provider may need their ids back. */
export function withoutText(message: AIMessage): AIMessage {
  const { id, name, content, tool_calls, additional_kwargs, usage_metadata, response_metadata } = message;
  const blanked = <Block extends { type?: string }>(block: Block): Block =>
    block.type === 'text' || block.type === 'output_text' ? { ...block, text: '' } : block;
  // A reply of OpenAI's Responses API is sent back from its metadata.
  const items = response_metadata.output as { type?: string; content?: { type?: string }[] }[] | undefined;
  const output = Array.isArray(items) && {
    output: items.map((item) => (item.type === 'message' ? { ...item, content: item.content?.map(blanked) } : item)),
  };
  return new AIMessage({
    id,
    name,
    content: typeof content === 'string' ? '' : content.map(blanked),
    tool_calls,
    additional_kwargs,
    usage_metadata,
    response_metadata: { ...response_metadata, ...output },
  });
}

/** The messages in an agent's input or state. A command that resumes it has none. */
export function inputMessagesOf(input: unknown): Message[] {
  const given: unknown = Reflect.get(Object(input), 'messages') ?? [];
  const likes = (Array.isArray(given) ? given : [given]) as BaseMessageLike[];
  return likes.map((like) => messageOf(coerceMessageLikeToMessage(like)));
}
