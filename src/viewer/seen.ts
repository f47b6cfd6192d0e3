import { isToolCall, partsOf } from '../diagnostics/record/messages.js';
import { addTokens, NO_TOKENS, type TokenUsage } from '../diagnostics/record/tokens.js';
import type {
  ChatCompletionDiagnostics,
  RunDiagnostics,
  Span,
  ToolCallDiagnostics,
} from '../diagnostics/record/types.js';
import { completionsOf, runsIn } from '../diagnostics/record/walk-runs.js';
import { preview } from '../store/rows.js';

/** What `inFlightDiagnostics.current` held when a call started. */
export interface Seen {
  /** The last of `toolCalls`, oldest first. */
  readonly calls: readonly (Pick<ToolCallDiagnostics, 'sequence' | 'toolName' | 'outcome'> & {
    readonly told: string;
  })[];
  /** The lengths of `toolCalls`, `chatCompletions` and `subRuns`. */
  readonly toolCalls: number;
  readonly chatCompletions: number;
  readonly subRuns: number;
  /** The sequence of `pendingCompletion`. */
  readonly pendingCompletion: number | null;
  readonly aggregateTokenUsage: TokenUsage;
  readonly totalTokenUsage: TokenUsage;
}

const MAX_CALLS = 200;

const tokensOf = (completions: readonly ChatCompletionDiagnostics[]): TokenUsage =>
  completions.reduce((sum, { tokens }) => addTokens(sum, tokens), NO_TOKENS);

function isPending(completion: ChatCompletionDiagnostics, id: string, ended: readonly ToolCallDiagnostics[]): boolean {
  const asked = completion.succeeded && completion.response ? partsOf(completion.response).filter(isToolCall) : [];
  const isAsked = (callId: string): boolean => asked.some(({ toolCallId }) => toolCallId === callId);
  if (isAsked(id)) return true;
  // This is a call that a tool made, or one of a loop that passes no ids, where only their number tells.
  const since = ended.filter(({ sequence }) => sequence > completion.sequence);
  const answered = since.filter((call) => isAsked(call.id));
  return (answered.length > 0 ? answered : since).length < asked.length;
}

/** Works out from a run's record what one of its calls could see: whatever had ended before it began. */
export function seenBy(call: Pick<ToolCallDiagnostics, 'id' | 'sequence' | 'startedAt'>, run: RunDiagnostics): Seen {
  const before = <T extends Span>(spans: readonly T[]): T[] =>
    spans.filter(({ endSequence }) => endSequence <= call.sequence);
  const calls = before(run.toolCalls);
  const completions = before(completionsOf(run));
  const last = completions.at(-1);
  const pending = last && isPending(last, call.id, calls) ? completions.pop() : undefined;
  return {
    calls: calls.slice(-MAX_CALLS).map(({ sequence, toolName, outcome, resultText }) => ({
      sequence,
      toolName,
      outcome,
      told: preview(resultText),
    })),
    toolCalls: calls.length,
    chatCompletions: completions.length,
    subRuns: run.subRuns.filter(({ startedAt }) => startedAt < call.startedAt).length,
    pendingCompletion: pending?.sequence ?? null,
    aggregateTokenUsage: tokensOf(completions),
    totalTokenUsage: tokensOf(before(runsIn(run).flatMap(completionsOf))),
  };
}
