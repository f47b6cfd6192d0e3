// The order in which things happened in a run and its sub-agents.
import type { ChatCompletionDiagnostics, RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { completionsOf, runsIn } from '../diagnostics/record/walk-runs.js';

/** A completion's end, or a call's start or end. */
export type Moment = { readonly run: RunDiagnostics } & (
  | { readonly type: 'reply'; readonly entry: ChatCompletionDiagnostics }
  | { readonly type: 'start' | 'end'; readonly entry: ToolCallDiagnostics }
);

type Ranked = Moment & { rank: number };

const placeOf = ({ type, entry }: Moment): number => (type === 'start' ? entry.sequence + 0.5 : entry.endSequence);

/** Of two things that end together, the one that started later was inside the other. */
function byTime(a: Moment, b: Moment): number {
  return placeOf(a) - placeOf(b) || a.entry.completedAt - b.entry.completedAt || b.entry.sequence - a.entry.sequence;
}

/**
 * The moments of a run and all below it. Calls that ran side by side all start before any of them ends.
 * @param waits Whether a call has a check that would have made it wait for the earlier calls of its reply.
 */
export function timelineOf(top: RunDiagnostics, waits: (call: ToolCallDiagnostics) => boolean): Moment[] {
  const moments: Ranked[] = [];
  const callsByRun = runsIn(top).map((run) => {
    for (const entry of completionsOf(run)) moments.push({ type: 'reply', entry, run, rank: 0 });
    return run.toolCalls.map((entry) => {
      const start: Ranked = { type: 'start', entry, run, rank: 0 };
      const end: Ranked = { type: 'end', entry, run, rank: 0 };
      moments.push(start, end);
      return { entry, start, end };
    });
  });
  for (const [rank, moment] of moments.toSorted(byTime).entries()) moment.rank = rank;
  for (const calls of callsByRun) {
    let lastEnd = 0;
    for (const { entry, start, end } of calls) {
      if (entry.callerSequence !== undefined) continue;
      if (lastEnd > start.rank && waits(entry)) start.rank = lastEnd;
      end.rank = Math.max(end.rank, start.rank);
      lastEnd = Math.max(lastEnd, end.rank);
    }
  }
  // The sort is stable, so moments of one rank stay in the order of their calls.
  return moments.sort((a, b) => a.rank - b.rank);
}
