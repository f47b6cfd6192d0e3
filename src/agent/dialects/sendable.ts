import type { LanguageModelV4Message, LanguageModelV4ToolResultOutput } from '@ai-sdk/provider';
import { wellFormed } from '../../values/well-formed.js';
import { familyOf, type ModelIdentity } from './model-family.js';

type Part = Exclude<LanguageModelV4Message['content'], string>[number];
type Output = LanguageModelV4ToolResultOutput;

/** Whether a text is one that providers refuse as a message or a result. */
export const isBlank = (text: string): boolean => !/\S/.test(text);

/** Returns the placeholder for a blank text that must be sent. White space is quoted, because it may be the result. */
export const standIn = (text: string): string => (text === '' ? '(empty)' : JSON.stringify(text));

function withContent(output: Output): Output {
  if (output.type === 'text' || output.type === 'error-text')
    return isBlank(output.value) ? { ...output, value: standIn(output.value) } : output;
  if (output.type !== 'content') return output;
  const value = output.value.filter((part) => part.type !== 'text' || !isBlank(part.text));
  if (value.length > 0) return value.length === output.value.length ? output : { ...output, value };
  return { type: 'text', value: standIn(output.value.map((part) => (part.type === 'text' ? part.text : '')).join('')) };
}

function needsWork(part: Part): boolean {
  return part.type === 'text'
    ? isBlank(part.text)
    : part.type === 'tool-result' && withContent(part.output) !== part.output;
}

function withoutBlanks(parts: readonly Part[], model: ModelIdentity): Part[] {
  const kept: Part[] = [];
  let space = '';
  for (const part of parts) {
    // Gemini's signature and OpenAI's item id can sit on a blank text, and must go back. Anthropic takes no blank text.
    if (part.type === 'text' && isBlank(part.text) && (!part.providerOptions || familyOf(model) === 'anthropic')) {
      space += part.text;
      continue;
    }
    if (part.type === 'tool-result') kept.push({ ...part, output: withContent(part.output) });
    else if (part.type === 'text' && kept.at(-1)?.type === 'text') kept.push({ ...part, text: space + part.text });
    else kept.push(part);
    space = '';
  }
  return kept.length > 0 ? kept : [{ type: 'text', text: standIn(space) }];
}

/**
 * Repairs what providers refuse in a message: a lone surrogate (half an emoji), a blank text or an empty result. Every
 * later request repeats the message, so any of these would break the conversation permanently.
 */
export function sendable(message: LanguageModelV4Message, model: ModelIdentity): LanguageModelV4Message {
  if (message.role === 'system') return wellFormed(message);
  const parts: readonly Part[] = message.content;
  const blank = parts.length === 0 ? message.role === 'user' : parts.some(needsWork);
  return wellFormed(blank ? ({ ...message, content: withoutBlanks(parts, model) } as LanguageModelV4Message) : message);
}
