import type { Arguments, RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { allCallsOf, runsIn } from '../diagnostics/record/walk-runs.js';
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

/** A call of one tool, typed by it. Testing `succeeded` narrows `arguments` and `result`. */
export type CallTo<Reference> =
  Reference extends Tool<infer Args, infer Result, never>
    ? TypedCall<Args, Result>
    : Reference extends (...args: never[]) => infer Result
      ? TypedCall<Arguments, Awaited<Result>>
      : ToolCallDiagnostics;

/** Which runs to look in, besides the one given. */
export interface CallsToOptions {
  /** The runs of sub-agents, at any depth. Default false. */
  readonly subRuns?: boolean;
  /** The runs above this one. With `subRuns`, their other sub-agents too. Default false. */
  readonly parentRuns?: boolean;
  /** The conversation's earlier runs. Default true. */
  readonly history?: boolean | undefined;
}

/** The runs from the top one down to this. */
export function lineOf(run: RunDiagnostics): RunDiagnostics[] {
  return run.parent ? [...lineOf(run.parent), run] : [run];
}

/** The history of each run of a line, every run once. With `subRuns`, a run that is inside another is left to that one. */
export function earlierRunsAbove(line: readonly RunDiagnostics[], subRuns: boolean | undefined): RunDiagnostics[] {
  const earlier = line.flatMap((run) => run.history ?? []);
  // A run that was saved twice, as it went on and at its end, counts once.
  const byId = new Map(earlier.map((run) => [run.runId, run]));
  // So does a resumed sub-agent's earlier run, which is also inside the history of the run above.
  if (subRuns) for (const run of earlier) for (const below of run.subRuns.flatMap(runsIn)) byId.delete(below.runId);
  return [...byId.values()];
}

/** The calls in reach, with the earliest run's first and the present one's last, each by sequence. */
function callsInReach(diagnostics: RunDiagnostics, options: CallsToOptions): ToolCallDiagnostics[] {
  const line = options.parentRuns ? lineOf(diagnostics) : [diagnostics];
  const earlier = options.history === false ? [] : earlierRunsAbove(line, options.subRuns);
  return [...earlier.map((run) => [run]), line].flatMap((runs) => {
    const calls = options.subRuns ? allCallsOf(runs[0] as RunDiagnostics) : runs.flatMap((run) => run.toolCalls);
    return calls.sort((a, b) => a.sequence - b.sequence);
  });
}

/** The ended calls of one tool, oldest first, whatever their outcome. Outside a run (`null`) there are none. */
export function callsTo<Reference extends ToolReference>(
  diagnostics: RunDiagnostics | null,
  tool: Reference,
  options: CallsToOptions = {},
): CallTo<Reference>[] {
  checkKeys('callsTo', options, { subRuns: 1, parentRuns: 1, history: 1 });
  const calls = diagnostics ? callsInReach(diagnostics, options) : [];
  return calls.filter(matcherOf(tool, calls).matches) as CallTo<Reference>[];
}
