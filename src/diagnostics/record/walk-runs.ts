import type { RunDiagnostics, ToolCallDiagnostics } from './types.js';

/** A run's completions, the pending one too, from a record or its JSON form. */
export function completionsOf<T>(run: {
  readonly chatCompletions: readonly T[];
  readonly pendingCompletion: T | null;
}): T[] {
  return run.pendingCompletion ? [...run.chatCompletions, run.pendingCompletion] : [...run.chatCompletions];
}

/** A run and every run below it, each before its sub-runs. */
export function runsIn(run: RunDiagnostics): RunDiagnostics[] {
  return [run, ...run.subRuns.flatMap(runsIn)];
}

/** The run with this id: `run` itself, or one below it. */
export function findRun(run: RunDiagnostics, runId: string): RunDiagnostics | undefined {
  return runsIn(run).find((each) => each.runId === runId);
}

/** A run's calls with those of its sub-agents, in no particular order. */
export function allCallsOf(run: RunDiagnostics): ToolCallDiagnostics[] {
  return runsIn(run).flatMap((each) => each.toolCalls);
}

/** A run and its ancestors, with the top run first. */
export function lineOf(run: RunDiagnostics): RunDiagnostics[] {
  return run.parent ? [...lineOf(run.parent), run] : [run];
}
