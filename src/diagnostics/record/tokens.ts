/** Token counts, as providers bill them. A count that the provider did not report is 0. */
export interface TokenUsage {
  /** The tokens sent to the model, including those read from or written to the provider's cache. */
  readonly inputTokens: number;
  /** The tokens that the model wrote, including reasoning. */
  readonly outputTokens: number;
  /** Input plus output tokens, or the reported total if that is higher. */
  readonly totalTokens: number;
  /** The input tokens that were read from the provider's cache. */
  readonly cachedInputTokens: number;
  /** The output tokens that were spent on reasoning. */
  readonly reasoningTokens: number;
  /** The input tokens that were written to the provider's cache. Omitted if there are none. */
  readonly cacheWriteTokens?: number;
  /** True if some usage was not reported, so that the counts are a lower bound. Otherwise omitted. */
  readonly incomplete?: true;
}

/** The token counts that a provider reported. Omit any count that it did not report. */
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

/** Fills in missing counts with zeros. Marks the usage as incomplete if the input or output count is missing. */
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
