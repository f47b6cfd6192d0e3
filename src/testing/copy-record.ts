import type { CallEnd, OpenCall } from '../diagnostics/live/open-call.js';
import { OpenRun } from '../diagnostics/live/open-run.js';
import type {
  ChatCompletionDiagnostics,
  RefusedAnswer,
  RunDiagnostics,
  ToolCallDiagnostics,
} from '../diagnostics/record/types.js';
import { allCallsOf, completionsOf } from '../diagnostics/record/walk-runs.js';
import { copyCompletion } from './recorded-replies.js';
import type { Entries } from './replay-progress.js';

// Copies a recorded run into a new record without an agent's loop. Its calls are either copied too, or run again.

/** Why a replayed run or call goes no further. */
export const STOPPED = 'The replay stopped at its first difference.';

/** Runs a call from the recorded run `from` again, in `run`. */
export type Caller = (run: OpenRun, from: RunDiagnostics, recorded: ToolCallDiagnostics) => Promise<unknown>;

/** Opens a copy of a recorded run, as a sub-run of the current run. */
function reopen({ agentName, inputMessages, purpose }: RunDiagnostics): OpenRun {
  return new OpenRun({ agentName }, { sealedInput: [...inputMessages], purpose });
}

function close(run: OpenRun, recorded: RunDiagnostics): RunDiagnostics {
  const { outputResponse, errorMessage, errorType, errorDetail, endedBy } = recorded;
  if (endedBy) run.log.change({ endedBy });
  if (outputResponse !== null) run.recordOutput(outputResponse);
  if (errorMessage !== null) run.recordFailure(errorMessage, errorType ?? undefined, errorDetail);
  return run.end();
}

type Judged = Partial<Pick<RunDiagnostics, 'refusedAnswers' | 'notedAnswers'>>;

type Move = { readonly sequence: number } & (
  | { readonly completion: ChatCompletionDiagnostics }
  | { readonly call: ToolCallDiagnostics }
  | { readonly subRun: RunDiagnostics }
);

function firstSequenceOf(run: RunDiagnostics): number {
  return [...completionsOf(run), ...allCallsOf(run)].reduce(
    (first, { sequence }) => Math.min(first, sequence),
    Number.MAX_SAFE_INTEGER,
  );
}

/** What a run did itself, or with `caller` what one of its calls did, in order. */
function movesOf(recorded: Entries, caller?: number): Move[] {
  const moves: Move[] = [
    ...(caller === undefined ? completionsOf(recorded) : []).map((completion) => ({
      sequence: completion.sequence,
      completion,
    })),
    ...recorded.toolCalls
      .filter((call) => call.callerSequence === caller)
      .map((call) => ({ sequence: call.sequence, call })),
    ...recorded.subRuns
      .filter(({ parentSequence }) => (parentSequence ?? undefined) === caller)
      .map((subRun) => ({ sequence: firstSequenceOf(subRun), subRun })),
  ];
  return moves.sort((a, b) => a.sequence - b.sequence);
}

/** Copies a completion, with any refusals of its text and notes on it. */
function copyReply(run: OpenRun, from: Judged, completion: ChatCompletionDiagnostics): void {
  const sequence = copyCompletion(run, completion, {
    request: completion.requestMessages,
    leftOut: completion.leftOut,
  });
  const own = (answers: readonly RefusedAnswer[] = []): RefusedAnswer[] =>
    answers.filter((answer) => answer.sequence === completion.sequence).map((answer) => ({ ...answer, sequence }));
  for (const answer of own(from.notedAnswers)) run.noteAnswer(answer);
  for (const answer of own(from.refusedAnswers)) run.refuseAnswer(answer);
}

function copyMoves(run: OpenRun, recorded: Entries & Judged, caller?: number): void {
  for (const move of movesOf(recorded, caller)) {
    if ('completion' in move) copyReply(run, recorded, move.completion);
    else if ('call' in move) copyCall(run, recorded, move.call);
    else {
      const subRun = reopen(move.subRun);
      subRun.within(() => copyMoves(subRun, move.subRun));
      close(subRun, move.subRun);
    }
  }
}

/** Copies a recorded call's metrics, nested calls and sub-runs into an open call. Returns how the recorded call ended. */
export function copyWork(call: OpenCall, from: Entries, recorded: ToolCallDiagnostics): CallEnd {
  for (const [key, value] of Object.entries(recorded.customMetrics)) call.attachMetric(key, value);
  call.within(() => copyMoves(call.run, from, recorded.sequence));
  const { outcome, result, resultText, resultParts, error, refusal, errorMessage } = recorded;
  return {
    outcome,
    result,
    resultText,
    resultParts,
    error,
    refusal: refusal ?? undefined,
    errorMessage: errorMessage ?? undefined,
  };
}

/** Puts a recorded call on another run's record, as it was. */
export function copyCall(run: OpenRun, from: Entries, recorded: ToolCallDiagnostics): void {
  const { toolName, id, rawArguments, arguments: args, coercions } = recorded;
  const call = run.startToolCall({ toolName, id, rawArguments, arguments: args, coercions });
  call.restore(recorded);
  call.end(copyWork(call, from, recorded));
}

/** Goes through a recorded run, and runs its calls again. Calls that overlapped still overlap. Ends `run`. */
export async function reenact(
  run: OpenRun,
  recorded: RunDiagnostics,
  makeCall: Caller,
  stopped: () => boolean,
): Promise<RunDiagnostics> {
  const running = new Map<ToolCallDiagnostics, Promise<unknown>>();
  await run.within(async () => {
    for (const move of movesOf(recorded)) {
      for (const [call, ended] of running) {
        if (call.endSequence > move.sequence) continue;
        await ended;
        running.delete(call);
      }
      if (stopped()) break;
      if ('completion' in move) copyReply(run, recorded, move.completion);
      else if ('call' in move) running.set(move.call, makeCall(run, recorded, move.call));
      else await reenact(reopen(move.subRun), move.subRun, makeCall, stopped);
    }
    await Promise.all(running.values());
  });
  if (!stopped()) return close(run, recorded);
  run.recordFailure(STOPPED, 'aborted');
  return run.end();
}
