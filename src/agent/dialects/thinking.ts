// With a thinking budget, Claude requires the current turn to begin with its own thinking block. A turn lasts through
// all its tool calls. That block can't be faked, so a turn that began without one continues with thinking off.
import type { LanguageModelV4CallOptions, LanguageModelV4Message } from '@ai-sdk/provider';
import type { CompletionWarning } from '../../diagnostics/record/types.js';
import { familyOf, isChatApi, type ModelIdentity } from './model-family.js';

/** Goes on a completion whose request {@link withoutThinkingIfRefused} has changed. */
export const THINKING_OFF: CompletionWarning = {
  type: 'compatibility',
  feature: 'thinking',
  message: "Thinking is off until the user's next message, since this turn did not begin with Claude's own thinking.",
};

/** Anthropic's option, and Bedrock's. */
const isBudget = ([name, value]: [string, unknown]): boolean =>
  (name === 'thinking' || name === 'reasoningConfig') && (value as { type?: string } | null)?.type === 'enabled';

/**
 * Whether a request sets a thinking budget. Later models think adaptively, and accept a turn that began without
 * thinking. A model alias has no version.
 */
function hasBudget({ modelId }: ModelIdentity, { reasoning, providerOptions }: LanguageModelV4CallOptions): boolean {
  const [, major, minor = 0] = /claude-(?:[a-z]+-)?(\d+)(?:[.-](\d)(?!\d))?/.exec(modelId) ?? [];
  const version = Number(`${major}.${minor}`);
  if (version > 4.6) return false;
  if (Object.values(providerOptions ?? {}).some((own) => Object.entries(own ?? {}).some(isBudget))) return true;
  return version < 4.6 && reasoning !== undefined && reasoning !== 'none' && reasoning !== 'provider-default';
}

/** Returns the first reply of the prompt's open turn. A user message directly after results continues that turn. */
function openingOf(prompt: readonly LanguageModelV4Message[]): LanguageModelV4Message | undefined {
  let opening: LanguageModelV4Message | undefined;
  let afterUser = false;
  for (let index = prompt.length - 1; index >= 0; index--) {
    const message = prompt[index] as LanguageModelV4Message;
    if (message.role === 'assistant' && afterUser) break;
    if (message.role === 'assistant') opening = message;
    if (message.role !== 'system') afterUser = message.role === 'user';
  }
  return opening;
}

/** A request with thinking off if Claude would refuse it with thinking on, and otherwise the same object. */
export function withoutThinkingIfRefused(
  model: ModelIdentity,
  options: LanguageModelV4CallOptions,
): LanguageModelV4CallOptions {
  if (!(options.reasoning || options.providerOptions) || familyOf(model) !== 'anthropic') return options;
  const opening = !isChatApi(model) && hasBudget(model, options) ? openingOf(options.prompt) : undefined;
  if (opening?.role !== 'assistant' || opening.content.some(({ type }) => type === 'reasoning')) return options;
  const providerOptions = Object.entries(options.providerOptions ?? {}).map(([key, own]) => [
    key,
    Object.fromEntries(Object.entries(own ?? {}).filter((entry) => !isBudget(entry))),
  ]);
  return { ...options, reasoning: undefined, providerOptions: Object.fromEntries(providerOptions) };
}
