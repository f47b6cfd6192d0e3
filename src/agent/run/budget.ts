import type { TokenUsage } from '../../diagnostics/record/tokens.js';
import type { Stop } from '../loop.js';

/** The most that a run may spend, with its sub-agents. It is looked at before each call, so the last reply can pass it. */
export interface Budget {
  /** Input and output tokens together. */
  readonly tokens?: number | undefined;
  /** Calls that the model asks for, whatever their outcome. */
  readonly toolCalls?: number | undefined;
  /** A decimal string such as `'0.5'`, in the currency of `prices`. The run also stops if its cost can't be known. */
  readonly cost?: string | undefined;
}

/** What a run and its sub-agents have spent. */
export interface Spent {
  readonly tokens: TokenUsage['totalTokens'];
  readonly toolCalls: number;
  /** A reply came with no usage, so the tokens are not known. */
  readonly unmetered: boolean;
}

/** Why a budget forbids the next call, if it does. */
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
