// Which model a completion or a call belongs to.
import type { ChatCompletionDiagnostics, RunDiagnostics } from '../diagnostics/record/types.js';
import { completionsOf } from '../diagnostics/record/walk-runs.js';
import { UNKNOWN_MODEL } from './transcript/transcript-record.js';

/** Returns a run by its id, if it can be found. */
export type RunFinder = (runId: string) => RunDiagnostics | undefined;

/** The model that a completion names, if any. */
export function modelOf({ model }: ChatCompletionDiagnostics): string | null {
  return model === UNKNOWN_MODEL ? null : model;
}

/**
 * The model of the calls that come before a run's first completion. A resumed run starts with such calls, which the
 * paused run's model asked for. If that run can't be found, the resumed run's own first model is the best guess.
 */
export function openingModelOf(run: RunDiagnostics, find: RunFinder | undefined): string | null {
  const seen = new Set<string>();
  // A run that resumes some calls and pauses again has no completion.
  for (let id = run.resumedRunId; id !== undefined && !seen.has(id); ) {
    seen.add(id);
    const paused = run.history.find(({ runId }) => runId === id) ?? find?.(id);
    const asking = paused && completionsOf(paused).at(-1);
    if (asking) return modelOf(asking);
    id = paused?.resumedRunId;
  }
  const [first] = completionsOf(run);
  return first ? modelOf(first) : null;
}
