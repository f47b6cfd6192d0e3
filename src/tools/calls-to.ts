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

/** The calls of each run in reach, with the earliest run first and the present one last, each by sequence. */
export function callsByRun(diagnostics: RunDiagnostics, options: CallsToOptions): ToolCallDiagnostics[][] {
  const line = [diagnostics];
  while (options.parentRuns && line[0]?.parent) line.unshift(line[0].parent);
  const earlier = options.history === false ? [] : line.flatMap((run) => run.history ?? []);
  // A run that was saved twice, as it went on and at its end, counts once.
  const byId = new Map(earlier.map((run) => [run.runId, run]));
  // So does a resumed sub-agent's earlier run, which is also inside the history of the run above.
  if (options.subRuns)
    for (const run of earlier) for (const below of run.subRuns.flatMap(runsIn)) byId.delete(below.runId);
  const histories = [...byId.values()];
  return [...histories.map((run) => [run]), line].map((runs) => {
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
  const calls = diagnostics ? callsByRun(diagnostics, options).flat() : [];
  return calls.filter(matcherOf(tool, calls).matches) as CallTo<Reference>[];
}
