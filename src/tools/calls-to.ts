import type { Arguments, RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { allCallsOf, lineOf, runsIn } from '../diagnostics/record/walk-runs.js';
import { checkKeys } from '../values/check-options.js';
import type { Failure } from './failure.js';
import type { Tool } from './tool.js';
import { matcherOf, type ToolReference } from './tool-reference.js';

type TypedCall<Args, Result> = Omit<ToolCallDiagnostics, 'arguments' | 'originalArguments' | 'result' | 'succeeded'> & {
  readonly originalArguments: Args | undefined;
} & (
    | { readonly succeeded: true; readonly arguments: Args; readonly result: Exclude<Result, Failure> }
    | {
        readonly succeeded: false;
        readonly arguments: Args | undefined;
        readonly result: Extract<Result, Failure> | undefined;
      }
  );

/** A recorded call, with its tool's argument and result types. Test `succeeded` to narrow `arguments` and `result`. */
export type CallTo<Reference> =
  Reference extends Tool<infer Args, infer Result, never>
    ? TypedCall<Args, Result>
    : Reference extends (...args: never[]) => infer Result
      ? TypedCall<Arguments, Awaited<Result>>
      : ToolCallDiagnostics;

/** Which other runs `callsTo` searches. */
export interface CallsToOptions {
  /** Also search sub-agents' runs, at any depth. Defaults to false. */
  readonly subRuns?: boolean;
  /** Also search the runs that started this one. With `subRuns`, their other sub-agents too. Defaults to false. */
  readonly parentRuns?: boolean;
  /** Also search the conversation's earlier runs. Defaults to true. */
  readonly history?: boolean | undefined;
}

/**
 * The earlier runs in the `history` of every run in `line`, without duplicates. With `subRuns`, it omits a run that is
 * nested in another of them, because the caller will find it there.
 */
export function earlierRunsAbove(line: readonly RunDiagnostics[], subRuns: boolean | undefined): RunDiagnostics[] {
  const earlier = line.flatMap((run) => run.history ?? []);
  // A run may have been saved twice: once in progress, and once at its end.
  const byId = new Map(earlier.map((run) => [run.runId, run]));
  // A resumed sub-agent's earlier run appears twice too: in its own history, and nested in its parent's.
  if (subRuns) for (const run of earlier) for (const below of run.subRuns.flatMap(runsIn)) byId.delete(below.runId);
  return [...byId.values()];
}

/** The calls of every run that `options` selects. Earlier runs come first, and each run's calls are in sequence. */
function callsInReach(diagnostics: RunDiagnostics, options: CallsToOptions): ToolCallDiagnostics[] {
  const line = options.parentRuns ? lineOf(diagnostics) : [diagnostics];
  const earlier = options.history === false ? [] : earlierRunsAbove(line, options.subRuns);
  return [...earlier.map((run) => [run]), line].flatMap((runs) => {
    const calls = options.subRuns ? allCallsOf(runs[0] as RunDiagnostics) : runs.flatMap((run) => run.toolCalls);
    return calls.sort((a, b) => a.sequence - b.sequence);
  });
}

/**
 * Returns the finished calls of one tool, oldest first, whatever their outcome. By default it searches this run and the
 * conversation's earlier runs.
 * @param diagnostics A run's record. `null`, which `inFlightDiagnostics.current` is outside a run, gives an empty list.
 * @param tool The tool, the function that it was made from, or its name.
 */
export function callsTo<Reference extends ToolReference>(
  diagnostics: RunDiagnostics | null,
  tool: Reference,
  options: CallsToOptions = {},
): CallTo<Reference>[] {
  checkKeys('callsTo', options, { subRuns: 1, parentRuns: 1, history: 1 });
  if (diagnostics && !Array.isArray(diagnostics.toolCalls))
    throw new TypeError("callsTo takes a run's record first: result.diagnostics, or inFlightDiagnostics.current.");
  const calls = diagnostics ? callsInReach(diagnostics, options) : [];
  return calls.filter(matcherOf(tool, calls).matches) as CallTo<Reference>[];
}
