import type { RunErrorReason } from '../agent/loop.js';
import type { Fault } from '../agent/model/faults.js';
import { endingOf } from '../agent/model/finish-reasons.js';
import type { ModelReply } from '../agent/model/model-request.js';
import { standingOf } from '../agent/model/reply.js';
import { recordProviderCalls } from '../agent/run/provider-calls.js';
import type { Step } from '../agent/run/requests.js';
import type { TurnCall } from '../agent/run/turn.js';
import type { ArgumentIssue } from '../arguments/argument-error.js';
import type { CompletionFacts } from '../diagnostics/live/open-completion.js';
import type { OpenRun } from '../diagnostics/live/open-run.js';
import { withStandIn } from '../diagnostics/live/stand-in.js';
import { COMPLETION_FACTS, mapFields } from '../diagnostics/record/fields.js';
import type { ChatCompletionDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import type { ReplayProgress } from './replay-progress.js';

/** Whether a recorded call arrived cut off, reprinted or malformed. The record shows that only in a refusal's issues. */
export function arrivalOf(call: ToolCallDiagnostics | undefined): Pick<TurnCall, 'delivery' | 'doubtful' | 'problem'> {
  const { issues } = ((call?.refusal === 'arguments' && call.error) || {}) as { issues?: readonly ArgumentIssue[] };
  const had = (test: (issue: ArgumentIssue) => boolean): boolean => Array.isArray(issues) && issues.some(test);
  const cutOff = had(({ code, received }) => code === 'syntax' && received === 'nothing');
  const rejected = had(({ expected }) => expected === 'a well-formed call');
  return {
    delivery: { reprinted: had(({ code }) => code === 'precision'), cutOff },
    doubtful: rejected || had(({ expected }) => expected === 'complete arguments'),
    problem: rejected ? issues?.[0]?.message : undefined,
  };
}

/** Puts a recorded completion on another run's record, and gives its sequence there. No request is sent. */
export function copyCompletion(
  run: OpenRun,
  recorded: ChatCompletionDiagnostics,
  { request, leftOut }: Pick<Step, 'request' | 'leftOut'>,
): number {
  const { model, provider, tokens, response } = recorded;
  const completion = withStandIn(undefined, () =>
    run.startSealedCompletion({ model, provider: provider ?? undefined }, request),
  );
  completion.facts = { ...mapFields<CompletionFacts>(recorded, COMPLETION_FACTS), leftOut };
  completion.recordedCost = mapFields(recorded, { cost: 'safe', unknownCost: 'safe' });
  const end = {
    tokens,
    finishReason: recorded.finishReason ?? undefined,
    rawFinishReason: recorded.rawFinishReason,
    warnings: recorded.warnings,
    responseModel: recorded.responseModel ?? undefined,
    responseId: recorded.responseId ?? undefined,
  };
  if (recorded.succeeded) completion.succeedWith(end, response);
  else completion.fail(recorded.error ?? recorded.errorMessage, { ...end, response: response ?? undefined });
  return completion.sequence;
}

/** Ends a replayed run where a model would have had to be asked. */
export function noReply(
  message: string,
  reason: RunErrorReason = 'aborted',
  error: unknown = new Error(message),
): Fault {
  return { reason, message, error, retryable: false, final: true };
}

/**
 * The record's next reply, after any attempts that failed before it. Undefined if the record has no more.
 * A request that was too large fails again, so that the next is shortened as it was.
 */
export function nextReply(track: ReplayProgress, run: OpenRun, step: Step): ModelReply | Fault | undefined {
  for (let reply = track.completions.shift(); reply; reply = track.completions.shift()) {
    track.reply = reply;
    const sequence = copyCompletion(run, reply, step);
    const standing = standingOf(
      endingOf({ unified: reply.finishReason ?? undefined, word: reply.rawFinishReason, hasCalls: false }),
    );
    recordProviderCalls(run, step, reply.succeeded && standing.paused);
    const next = track.completions[0];
    if (reply.tooLarge && next && next.fallback === reply.fallback)
      return { ...noReply(reply.errorMessage ?? '', 'model_error', reply.error), tooLarge: true };
    if (!reply.succeeded) continue;
    const calls = track.askedBy(reply).map(({ id, toolName, input, call }) => ({
      id,
      toolName,
      raw: call?.rawArguments ?? JSON.stringify(input ?? {}),
      ...arrivalOf(call),
    }));
    return {
      sequence,
      calls,
      message: reply.response ?? { role: 'assistant', content: [] },
      ...standing,
      unmetered: reply.tokens.incomplete === true && reply.tokens.totalTokens === 0,
    };
  }
  return undefined;
}
