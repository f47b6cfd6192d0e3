import type { TokenUsage } from '../diagnostics/record/tokens.js';
import type { RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { lineOf, runsIn } from '../diagnostics/record/walk-runs.js';
import { preview } from '../store/rows.js';
import { earlierRunsAbove } from '../tools/calls-to.js';
import type { CallInContext } from './call-in-context.js';

/** A call that had ended. */
export interface SeenCall extends Pick<ToolCallDiagnostics, 'runId' | 'sequence' | 'toolName' | 'outcome'> {
  readonly agentName: string;
  readonly told: string;
}

/** The calls in one part of the record. */
export interface SeenPart {
  readonly where: 'This run' | 'Its sub-agents' | 'The runs above, and their other sub-agents' | 'Earlier runs';
  readonly count: number;
  /** The last of them, oldest first. */
  readonly calls: readonly SeenCall[];
}

/** What the record held when a call started, which is what its checks and its tool were given. */
export interface Seen extends Pick<CallInContext, 'gap'> {
  /** Those that have calls. */
  readonly parts: readonly SeenPart[];
  /** The lengths of `toolCalls`, `chatCompletions` and `subRuns`. */
  readonly toolCalls: number;
  readonly chatCompletions: number;
  readonly subRuns: number;
  /** The runs in its history, and in that of the runs above. */
  readonly earlierRuns: number;
  /** The sequence of `pendingCompletion`. */
  readonly pendingCompletion: number | null;
  readonly aggregateTokenUsage: TokenUsage;
  readonly totalTokenUsage: TokenUsage;
}

const MAX_CALLS = 100;

/** @param trees The runs of each tree, since sequences count within one. */
function partOf(where: SeenPart['where'], trees: readonly (readonly RunDiagnostics[])[]): SeenPart {
  const all = trees.flatMap((runs) =>
    runs
      .flatMap((run) => run.toolCalls.map((call) => ({ call, run })))
      .sort((a, b) => a.call.sequence - b.call.sequence),
  );
  const calls = all.slice(-MAX_CALLS).map(({ call: { sequence, toolName, outcome, resultText, agentName }, run }) => ({
    runId: run.runId,
    agentName: agentName ?? run.agentName,
    sequence,
    toolName,
    outcome,
    told: preview(resultText),
  }));
  return { where, count: all.length, calls };
}

/** What a call could see. */
export function seenBy({ before, gap }: CallInContext): Seen {
  const line = lineOf(before);
  const below = runsIn(before);
  const own = new Set(below.map(({ runId }) => runId));
  const earlier = earlierRunsAbove(line, true);
  const parts = [
    partOf('This run', [[before]]),
    partOf('Its sub-agents', [below.slice(1)]),
    partOf('The runs above, and their other sub-agents', [
      runsIn(line[0] as RunDiagnostics).filter(({ runId }) => !own.has(runId)),
    ]),
    partOf('Earlier runs', earlier.map(runsIn)),
  ];
  return {
    parts: parts.filter(({ count }) => count > 0),
    toolCalls: before.toolCalls.length,
    chatCompletions: before.chatCompletions.length,
    subRuns: before.subRuns.length,
    earlierRuns: earlier.length,
    pendingCompletion: before.pendingCompletion?.sequence ?? null,
    aggregateTokenUsage: before.aggregateTokenUsage,
    totalTokenUsage: before.totalTokenUsage,
    gap,
  };
}
