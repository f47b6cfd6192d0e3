import { instructionsOf } from '../audit/judge-record.js';
import { mapFields, RUN_START } from '../diagnostics/record/fields.js';
import { isToolCall, partsOf } from '../diagnostics/record/messages.js';
import { RunLog } from '../diagnostics/record/run-log.js';
import { snapshot } from '../diagnostics/record/snapshot.js';
import type { RunDiagnostics, Span } from '../diagnostics/record/types.js';
import { completionsOf, lineOf } from '../diagnostics/record/walk-runs.js';

/**
 * Rebuilds a stored record as it was when one of its calls started. This is what the call's checks received: the run
 * with its sub-agents, its parent runs, and the history of each.
 */
export function recordAt(
  call: Pick<Span, 'sequence' | 'startedAt'>,
  run: RunDiagnostics,
  historyOf: (run: RunDiagnostics) => readonly RunDiagnostics[],
): RunDiagnostics {
  const line = lineOf(run);
  const logs = new Map<string, RunLog>();
  const ended = ({ endSequence }: Span): boolean => endSequence <= call.sequence;
  const isInLine = ({ runId }: RunDiagnostics): boolean => line.some((each) => each.runId === runId);

  function write(each: RunDiagnostics, above: RunLog | undefined): void {
    const log = new RunLog(mapFields(each, RUN_START), above, isInLine(each) ? historyOf(each) : []);
    logs.set(each.runId, log);
    log.setting.instructions = instructionsOf(each);
    const [completions, calls] = [completionsOf(each).filter(ended), each.toolCalls.filter(ended)];
    for (const completion of completions) log.addCompletion(completion);
    for (const entry of calls) log.addCall(entry);
    // As in a live run, a completion is pending until as many calls have ended as it asked for.
    const last = completions.at(-1);
    const asked = last?.succeeded && last.response ? partsOf(last.response).filter(isToolCall).length : 0;
    const answers = calls.filter(
      (entry) =>
        entry.sequence > (last?.sequence ?? 0) && entry.callerSequence === undefined && !entry.providerExecuted,
    );
    if (answers.length >= asked) log.settleCompletion();
    for (const below of each.subRuns) if (isInLine(below) || below.startedAt < call.startedAt) write(below, log);
  }

  write(line[0] as RunDiagnostics, undefined);
  return snapshot(logs.get(run.runId) as RunLog, call.startedAt);
}
