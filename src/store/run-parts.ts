import type { ChatCompletionDiagnostics, RunDiagnostics } from '../diagnostics/record.js';

/** A run's completions, the pending one too. */
export function completionsOf(run: RunDiagnostics): readonly ChatCompletionDiagnostics[] {
  return run.pendingCompletion ? [...run.chatCompletions, run.pendingCompletion] : run.chatCompletions;
}

/** A run and every run below it, each before its sub-runs. */
export function runsIn(run: RunDiagnostics): RunDiagnostics[] {
  return [run, ...run.subRuns.flatMap(runsIn)];
}

/** The run with this id: `run` itself, or one below it. */
export function findRun(run: RunDiagnostics, runId: string): RunDiagnostics | undefined {
  return runsIn(run).find((each) => each.runId === runId);
}
