// How calls and runs end from the journal alone. None of it needs the agent's code, so any worker or client can do it.
import type { RunErrorReason, Stop } from '../agent/loop.js';
import type { RunResult } from '../agent/options.js';
import { stopCalls } from '../agent/run/call-steps.js';
import { RunError } from '../agent/run-error.js';
import { reviveToolCall } from '../diagnostics/json/revive-record.js';
import type { CallEnd, OpenCall } from '../diagnostics/live/open-call.js';
import { textOf } from '../diagnostics/record/messages.js';
import type { ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { TakenRun } from '../journal/draft-run.js';
import type { Intent, RunChange } from '../journal/entry-format.js';
import type { KeptRun } from '../journal/journaled-run.js';
import type { Ledger } from '../journal/run-journal.js';
import { cutOff, withCorrection } from '../tools/call/endings.js';
import { mutableCopy } from '../values/copy.js';
import { reviveValue } from '../values/saved-value.js';
import { ABORTED } from './protocol.js';

/** The intent to run a tool's function, or a sub-agent. */
export type CallIntent = Extract<Intent, { call: unknown }>;

/** The result of a run that has its answer. */
export type Answered<Output> = Extract<RunResult<Output>, { paused: false }>;

/** Gives a call all that it had come by in an earlier attempt. */
export function restore(call: OpenCall, before: ToolCallDiagnostics): void {
  call.restore(before);
  Object.assign(call, { startedAt: before.startedAt });
}

/** Ends a call that another attempt started. */
export function endIntended(run: TakenRun, intent: CallIntent, end: CallEnd): void {
  const before = reviveToolCall(intent.call);
  const { toolName, id, rawArguments, check } = before;
  const { tree } = run.log;
  const next = Math.max(tree.sequence, before.sequence + 1);
  tree.sequence = before.sequence;
  run.quiet = true;
  const call = run.startToolCall({ toolName, id, rawArguments });
  tree.sequence = next;
  restore(call, before);
  call.end(check?.verdict === 'corrected' ? withCorrection(end, check.reason ?? '', before.arguments) : end);
}

function closingChanges(kept: KeptRun, stop: Stop | undefined): RunChange[] {
  const run = TakenRun.of(kept);
  const lost: RunChange[] = [];
  const cut: number[] = [];
  for (const { intent, index } of kept.open.values()) {
    if (intent && 'completion' in intent) lost.push({ type: 'completion', completion: intent.completion });
    else if (intent) {
      endIntended(run, intent, cutOff('was aborted', undefined, intent.idempotent));
      cut.push(index as number);
    }
  }
  const calls = kept.turn?.calls ?? [];
  const unrun = [...calls.keys()].filter((index) => !calls[index]?.result && !cut.includes(index));
  if (stop && kept.turn)
    stopCalls({ ...kept.turn, calls: unrun.map((index) => kept.callAt(index)) }, run, stop.message);
  if (stop) run.recordFailure(stop.message, stop.reason);
  run.end();
  return [...lost, ...run.changes([...cut, ...unrun])];
}

/**
 * Ends a run in the journal, after its sub-agents, unless it has ended. From then on no attempt can write for it.
 * @param stop Nothing, for a run that has its answer.
 */
export async function closeRun(ledger: Ledger, kept: KeptRun, stop: Stop | undefined): Promise<void> {
  while (!kept.ended) {
    await ledger.write(() => {
      let next = kept;
      while (next.runningSubRuns[0]) [next] = next.runningSubRuns as [KeptRun];
      return next.ended
        ? undefined
        : { runId: next.runId, changes: closingChanges(next, next === kept ? stop : ABORTED) };
    });
  }
}

/** What `agent.run` would have resolved to or rejected with, for a run that has ended. */
export function resultOf(kept: KeptRun): Answered<unknown> | RunError {
  const { diagnostics } = kept;
  const messages = kept.conversation.map(mutableCopy);
  if (diagnostics.errorMessage !== null) {
    const reason = diagnostics.errorType as RunErrorReason;
    const caused = kept.cause !== undefined && !['aborted', 'budget', 'max_steps'].includes(reason);
    const cause = caused ? reviveValue(kept.cause ?? null) : undefined;
    return new RunError({ reason, message: diagnostics.errorMessage }, { diagnostics, messages, cause });
  }
  const last = diagnostics.chatCompletions.at(-1);
  return {
    text: last?.response ? textOf(last.response) : '',
    finishReason: last?.finishReason ?? null,
    messages,
    diagnostics,
    pendingApprovals: diagnostics.pendingApprovals,
    paused: false,
    output: reviveValue(kept.output ?? null),
  };
}
