import type { TokenUsage } from '../../diagnostics/record/tokens.js';
import type { Stop } from '../loop.js';

/**
 * The most that a run and its sub-agents may spend. A key that you omit has no limit.
 *
 * The budget is tested before each request and each tool call, so the last reply can exceed it. If that reply is not
 * the answer, the run fails with the reason `budget`.
 */
export interface Budget {
  /** The most input and output tokens, added together. The run also fails if a reply reports no usage. */
  readonly tokens?: number | undefined;
  /** The most tool calls. Every call that the model asks for counts, whatever its outcome. */
  readonly toolCalls?: number | undefined;
  /**
   * The highest cost, as a decimal string such as `'0.5'`, in the currency of `prices`. The run also fails if its cost
   * is unknown.
   */
  readonly cost?: string | undefined;
}

/** What a run and its sub-agents have spent. */
export interface Spent {
  readonly tokens: TokenUsage['totalTokens'];
  readonly toolCalls: number;
  /** A reply came with no usage, so the tokens are not known. */
  readonly unmetered: boolean;
}

/** Returns a stop if the budget forbids the next completion or call. */
export function overBudget(budget: Budget, spent: Spent, next: 'completion' | 'tool-call'): Stop | undefined {
  const { tokens = Number.POSITIVE_INFINITY, toolCalls = Number.POSITIVE_INFINITY } = budget;
  const stop = (message: string): Stop => ({ reason: 'budget', message });
  if (spent.tokens >= tokens) return stop(`The budget of ${tokens} tokens is spent: ${spent.tokens} were used.`);
  if (spent.unmetered && Number.isFinite(tokens)) {
    const fix = 'Turn its usage reports on (includeUsage: true for @ai-sdk/openai-compatible), or drop budget.tokens.';
    return stop(`The token budget can't be kept, because the provider reported no usage. ${fix}`);
  }
  if (next === 'tool-call' && spent.toolCalls >= toolCalls)
    return stop(`The budget of ${toolCalls} tool calls is spent.`);
  return undefined;
}
