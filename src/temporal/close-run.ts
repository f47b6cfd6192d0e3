// How calls and runs end from the journal alone. None of it needs the agent's code, so any worker or client can do it.
import type { Stop } from '../agent/loop.js';
import { ABORTED } from '../agent/loop.js';
import type { RunResult } from '../agent/options.js';
import { answering, stopCalls } from '../agent/run/call-steps.js';
import type { Change } from '../agent/run/run-state.js';
import { resultOf } from '../agent/run/steps.js';
import type { RunError } from '../agent/run-error.js';
import { inheritedNamesHider } from '../arguments/schemas/inherited-names.js';
import type { SchemaObject } from '../arguments/schemas/subschemas.js';
import { reviveToolCall } from '../diagnostics/json/revive-record.js';
import type { CallEnd } from '../diagnostics/live/open-call.js';
import { DraftRun } from '../journal/draft-run.js';
import type { Intent, RunChange } from '../journal/entry-format.js';
import type { JournaledRun } from '../journal/journaled-run.js';
import type { RunJournal } from '../journal/run-journal.js';
import { cutOff, withNote } from '../tools/call/endings.js';
import { reviveValue } from '../values/saved-value.js';

/** The intent to run a tool's function, or a sub-agent. */
export type CallIntent = Extract<Intent, { call: unknown }>;

/** The result of a run that has its answer. */
export type Answered<Output> = Extract<RunResult<Output>, { paused: false }>;

/** Ends a call that another attempt started. */
export function endIntended(run: DraftRun, intent: CallIntent, end: CallEnd): CallEnd {
  const before = reviveToolCall(intent.call);
  const { toolName, id, rawArguments } = before;
  const { tree } = run.log;
  const next = Math.max(tree.sequence, before.sequence + 1);
  tree.sequence = before.sequence;
  run.quiet = true;
  const call = run.startToolCall({ toolName, id, rawArguments });
  tree.sequence = next;
  call.restore(before);
  call.startedAt = before.startedAt;
  const noted = withNote(end, before);
  call.end(noted);
  return noted;
}

function closingChanges(journaled: JournaledRun, stop: Stop | undefined): RunChange[] {
  const run = DraftRun.of(journaled);
  const lost: RunChange[] = [];
  const unrun = new Map(journaled.turn?.calls.entries());
  const results: Change[] = [];
  for (const { intent, index } of journaled.open.values()) {
    if (intent && 'completion' in intent) lost.push({ type: 'completion', completion: intent.completion });
    else if (intent) {
      results.push(
        answering(index as number, endIntended(run, intent, cutOff('was aborted', undefined, intent.idempotent))),
      );
      unrun.delete(index as number);
    }
  }
  if (stop) results.push(...stopCalls(run, unrun, stop.message));
  if (stop) run.recordFailure(stop.message, stop.reason, stop.detail);
  run.end();
  return [...lost, ...run.changes(results)];
}

/**
 * Ends a run in the journal, after its sub-agents, unless it has ended. From then on no attempt can write for it.
 * @param stop Nothing, for a run that has its answer.
 */
export async function closeRun(runJournal: RunJournal, journaled: JournaledRun, stop: Stop | undefined): Promise<void> {
  while (!journaled.ended) {
    await runJournal.write(() => {
      let next = journaled;
      while (next.runningSubRuns[0]) [next] = next.runningSubRuns as [JournaledRun];
      return next.ended
        ? undefined
        : { runId: next.runId, changes: closingChanges(next, next === journaled ? stop : ABORTED) };
    });
  }
}

/** What `agent.run` would have resolved to or rejected with, for a run that has ended. */
export function durableResultOf(journaled: JournaledRun): Answered<unknown> | RunError {
  const { log, conversation, diagnostics } = journaled;
  const caused = journaled.cause !== undefined && diagnostics.errorType !== 'aborted';
  const cause = caused ? reviveValue(journaled.cause ?? null) : undefined;
  const revived = reviveValue(journaled.output ?? null);
  const hideInherited = journaled.outputSchema && inheritedNamesHider(journaled.outputSchema as SchemaObject);
  const output = hideInherited ? hideInherited(revived) : revived;
  return resultOf({ log, conversation, cause, output }, diagnostics) as Answered<unknown> | RunError;
}
