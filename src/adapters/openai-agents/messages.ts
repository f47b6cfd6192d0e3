import type { AgentInputItem } from '@openai/agents';
import { argumentsText } from '../../agent/model/arrived-calls.js';
import { replayableInput } from '../../arguments/replayable-input.js';
import type { AssistantPart, Message, TextPart } from '../../diagnostics/record/messages.js';
import { toPlainText } from '../../values/plain-json.js';

interface ContentPart {
  readonly type: string;
  readonly text?: string;
  readonly refusal?: string;
}

/** Converts content to text parts. A file becomes a placeholder that names its type. */
function textParts(content: string | ContentPart | readonly ContentPart[]): TextPart[] {
  if (typeof content === 'string') return [{ type: 'text', text: content }];
  return [content].flat().map((part) => ({ type: 'text', text: part.text ?? part.refusal ?? `[${part.type}]` }));
}

function joined(content: Parameters<typeof textParts>[0]): string {
  return textParts(content)
    .map(({ text }) => text)
    .join('\n');
}

function assistantParts(item: AgentInputItem): AssistantPart[] {
  if ('role' in item) return item.role === 'assistant' ? textParts(item.content) : [];
  switch (item.type) {
    case 'function_call':
      return [
        {
          type: 'tool-call',
          toolCallId: item.callId,
          toolName: item.name,
          input: replayableInput(argumentsText(item.arguments)),
        },
      ];
    case 'reasoning':
      return [{ type: 'reasoning', text: joined(item.rawContent ?? item.content) }];
    case 'hosted_tool_call': {
      const input = replayableInput(item.arguments ?? '{}');
      return [{ type: 'tool-call', toolCallId: item.id ?? '', toolName: item.name, input, providerExecuted: true }];
    }
    default:
      return [{ type: 'custom', kind: `openai-agents.${toPlainText(item.type)}` }];
  }
}

/** A reply's items as one message. */
export function replyOf(items: readonly AgentInputItem[]): Message {
  return { role: 'assistant', content: items.flatMap(assistantParts) };
}

/** The SDK's items as the record's messages. */
export function messagesOf(input: string | readonly AgentInputItem[], instructions?: string): Message[] {
  const messages: Message[] = instructions ? [{ role: 'system', content: instructions }] : [];
  for (const item of typeof input === 'string' ? [{ role: 'user', content: input } as const] : input) {
    const last = messages.at(-1);
    if ('role' in item && item.role !== 'assistant') messages.push({ role: item.role, content: joined(item.content) });
    else if (item.type === 'function_call_result') {
      const output = { type: 'text', value: joined(item.output) } as const;
      const content = [{ type: 'tool-result', toolCallId: item.callId, toolName: item.name, output } as const];
      messages.push({ role: 'tool', content });
    } else if (last?.role === 'assistant' && Array.isArray(last.content)) last.content.push(...assistantParts(item));
    else messages.push(replyOf([item]));
  }
  return messages;
}
