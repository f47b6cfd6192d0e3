/** Tokens as providers bill them: input includes cache reads and writes, and output includes reasoning. */
export interface TokenUsage {
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly totalTokens: number;
  readonly cachedInputTokens: number;
  readonly reasoningTokens: number;
  /** Present when there are any: the input tokens that were written to the provider's cache. */
  readonly cacheWriteTokens?: number;
  /** Present when some usage went unreported, so that the counts are a lower bound. */
  readonly incomplete?: true;
}

/** The counts that a provider reported. One that it left out is undefined. */
export type ReportedTokens = { readonly [Key in keyof TokenUsage]?: TokenUsage[Key] | undefined };

/** Nothing spent. */
export const NO_TOKENS: TokenUsage = Object.freeze({
  inputTokens: 0,
  outputTokens: 0,
  totalTokens: 0,
  cachedInputTokens: 0,
  reasoningTokens: 0,
});

const isCount = (count: number | undefined): count is number => Number.isFinite(count) && (count as number) >= 0;
const countOf = (count: number | undefined): number => (isCount(count) ? count : 0);

function seal(usage: TokenUsage, cacheWriteTokens: number, incomplete: boolean | undefined): TokenUsage {
  if (cacheWriteTokens > 0) Object.assign(usage, { cacheWriteTokens });
  return Object.freeze(incomplete ? { ...usage, incomplete } : usage);
}

/** Fills in what a provider left out with zeros, and marks the usage incomplete if input or output is among it. */
export function tokenUsage(reported: ReportedTokens = {}): TokenUsage {
  if (reported === NO_TOKENS) return NO_TOKENS;
  const inputTokens = countOf(reported.inputTokens);
  const outputTokens = countOf(reported.outputTokens);
  return seal(
    {
      inputTokens,
      outputTokens,
      totalTokens: Math.max(inputTokens + outputTokens, countOf(reported.totalTokens)),
      cachedInputTokens: countOf(reported.cachedInputTokens),
      reasoningTokens: countOf(reported.reasoningTokens),
    },
    countOf(reported.cacheWriteTokens),
    reported.incomplete || !isCount(reported.inputTokens) || !isCount(reported.outputTokens),
  );
}

/** The sum of two usages, incomplete if either is. */
export function addTokens(a: TokenUsage, b: TokenUsage): TokenUsage {
  return seal(
    {
      inputTokens: a.inputTokens + b.inputTokens,
      outputTokens: a.outputTokens + b.outputTokens,
      totalTokens: a.totalTokens + b.totalTokens,
      cachedInputTokens: a.cachedInputTokens + b.cachedInputTokens,
      reasoningTokens: a.reasoningTokens + b.reasoningTokens,
    },
    (a.cacheWriteTokens ?? 0) + (b.cacheWriteTokens ?? 0),
    a.incomplete || b.incomplete,
  );
}
