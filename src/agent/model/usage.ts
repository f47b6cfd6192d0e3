import type { LanguageModelV4Usage } from '@ai-sdk/provider';
import type { ReportedTokens } from '../../diagnostics/record/tokens.js';
import { fieldsOf } from './wire.js';

/** The sum of the counts that are there, or undefined if the first is not. */
function count(first: unknown, ...more: unknown[]): number | undefined {
  if (typeof first !== 'number') return undefined;
  return more.reduce<number>((sum, next) => sum + (typeof next === 'number' ? next : 0), first);
}

/**
 * Updates the usage so far from one raw stream event. Provider packages report usage only at the end of a stream, so a
 * broken stream would otherwise lose tokens that the provider has reported and will bill.
 */
export function interimTokens(event: unknown, earlier: ReportedTokens | undefined): ReportedTokens | undefined {
  const { usage, usageMetadata, message, response } = fieldsOf(event);
  const found = usage ?? usageMetadata ?? fieldsOf(message ?? response).usage;
  if (!found) return earlier;
  const raw = fieldsOf(found);
  const { cached_tokens: cached, cache_write_tokens: written } = fieldsOf(
    raw.prompt_tokens_details ?? raw.input_tokens_details,
  );
  const reasoning = fieldsOf(raw.completion_tokens_details ?? raw.output_tokens_details).reasoning_tokens;
  const input = raw.prompt_tokens ?? raw.input_tokens ?? raw.promptTokenCount;
  const output = raw.completion_tokens ?? raw.output_tokens ?? raw.candidatesTokenCount;
  return {
    inputTokens: count(input, raw.cache_read_input_tokens, raw.cache_creation_input_tokens) ?? earlier?.inputTokens,
    outputTokens: count(output, raw.thoughtsTokenCount) ?? count(raw.thoughtsTokenCount) ?? earlier?.outputTokens,
    cachedInputTokens:
      count(cached ?? raw.cache_read_input_tokens ?? raw.cachedContentTokenCount) ?? earlier?.cachedInputTokens,
    cacheWriteTokens: count(written ?? raw.cache_creation_input_tokens) ?? earlier?.cacheWriteTokens,
    reasoningTokens: count(reasoning ?? raw.thoughtsTokenCount) ?? earlier?.reasoningTokens,
    incomplete: true,
  };
}

/** Returns a reply's billed tokens, from its final usage or else from the usage reported during the stream. */
export function tokensOf(usage: LanguageModelV4Usage | undefined, interim: ReportedTokens | undefined): ReportedTokens {
  const inputTokens = usage?.inputTokens?.total;
  const output = usage?.outputTokens?.total;
  if (inputTokens === undefined && output === undefined) return interim ?? {};
  // In the chat completions format, xAI and Google count reasoning in the total but leave it out of the output.
  const billed = (count(usage?.raw?.total_tokens) ?? 0) - (inputTokens ?? Number.POSITIVE_INFINITY);
  return {
    inputTokens,
    outputTokens: output === undefined ? undefined : Math.max(output, billed),
    cachedInputTokens: usage?.inputTokens?.cacheRead,
    cacheWriteTokens: usage?.inputTokens?.cacheWrite,
    reasoningTokens: usage?.outputTokens?.reasoning,
  };
}
