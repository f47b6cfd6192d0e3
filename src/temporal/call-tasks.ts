// The tasks that make a run's calls. Between its checks and its function, a call writes an intent to the journal. So a
// later attempt knows which it finds: a call that never ran, one that may have, or one that has its outcome.

import { blueprintOf } from '../agent/blueprint.js';
import { type CallSetting, holdBack, makeCall } from '../agent/run/call-steps.js';
import { inputMessagesOf } from '../agent/run/read-conversation.js';
import { subAgentAnswer, subAgentFailure } from '../agent/run/sub-agent.js';
import { RunError } from '../agent/run-error.js';
import type { Toolbox } from '../agent/toolbox.js';
import { reviveToolCall } from '../diagnostics/json/revive-record.js';
import type { OpenCall } from '../diagnostics/live/open-call.js';
import { currentCall } from '../diagnostics/live/scope.js';
import { type ToolCallJson, toolCallToJson } from '../diagnostics/record/entries.js';
import { sealMessage } from '../diagnostics/record/request-chain.js';
import type { Arguments } from '../diagnostics/record/types.js';
import { newRun, type RunChange, TooLargeError } from '../journal/entry-format.js';
import type { KeptRun } from '../journal/journaled-run.js';
import { callTool } from '../tools/call/call-tool.js';
import { cutOff, returned } from '../tools/call/endings.js';
import type { ToolSpec } from '../tools/spec.js';
import type { ToolContext } from '../tools/tool.js';
import { mutableCopy } from '../values/copy.js';
import { identityOf } from '../values/identity.js';
import { saveValue, Unstorable } from '../values/saved-value.js';
import { type Attempt, type Job, perform } from './attempt.js';
import { type CallIntent, closeRun, endIntended, restore, resultOf } from './close-run.js';
import type { CallProgress, Delegation, Halt } from './protocol.js';

/** How often an idempotent call is started. A tool that takes its worker down would otherwise take down every one. */
const MAX_TRIES = 3;

const LOST = 'was cut off when its worker stopped';

function intentFor({ job }: Attempt, spec: ToolSpec, call: OpenCall): CallIntent {
  const timeoutMs = spec.timeoutMs ?? job.cast.limits.toolTimeoutMs;
  return {
    call: toolCallToJson(call.entryFor(cutOff(LOST, undefined, spec.idempotent))),
    idempotent: spec.idempotent === true,
    timeoutMs: Number.isFinite(timeoutMs) ? timeoutMs : undefined,
  };
}

/** Runs a tool's function, once the journal says that it may have run. */
async function execute(attempt: Attempt, spec: ToolSpec, args: Arguments, context: ToolContext): Promise<unknown> {
  await attempt.intend(intentFor(attempt, spec, currentCall() as OpenCall));
  context.signal.throwIfAborted();
  return spec.execute(args, context);
}

/** Starts a sub-agent's run in the journal, for the workflow to drive. */
async function delegate(attempt: Attempt, spec: ToolSpec, args: Arguments, index: number): Promise<Delegation> {
  const call = currentCall() as OpenCall;
  const run = newRun({
    agentName: blueprintOf(spec.agent as object).options.name,
    parentRunId: call.runId,
    parentSequence: call.sequence,
    inputMessages: inputMessagesOf(args.input as string).map(sealMessage),
  });
  const intent = { ...intentFor(attempt, spec, call), subRunId: run.runId };
  await attempt.intend(intent, [...attempt.run.changes(), { type: 'sub-run', run, index }]);
  attempt.run.publish();
  return { subRunId: run.runId, timeoutMs: intent.timeoutMs };
}

function settingOf({ job, run, frame }: Attempt, toolbox: CallSetting['toolbox']): CallSetting {
  const { cancellation, cast } = job;
  return {
    run,
    toolbox,
    cancellation,
    approve: frame.approve ?? (() => 'pause'),
    timeoutMs: cast.limits.toolTimeoutMs,
  };
}

/** A call as it goes on record when its result can't. Its outcome stays true, so that nobody repeats what has happened. */
function withoutResult(call: ToolCallJson, error: TooLargeError): ToolCallJson {
  const errorMessage = `The call ${call.outcome === 'unknown' ? 'ended' : call.outcome}, but its result is too large to keep. ${error.message}`;
  const result = saveValue(new Unstorable('a result that is too large'));
  return { ...call, result, error: saveValue(error), customMetrics: {}, errorMessage, resultText: errorMessage };
}

/** Writes how the attempt's call has ended or paused. */
async function commitCall(attempt: Attempt, index: number): Promise<CallProgress> {
  const { run, job } = attempt;
  run.leave();
  const changes = run.changes([index]);
  const pending = run.log.state.pendingApprovals.find(({ approvalId }) => !job.kept.waiting.has(approvalId));
  if (pending) changes.push({ type: 'wait', index, approvalId: pending.approvalId });
  const outcome = { call: pending ? 'paused' : 'ended' } as const;
  try {
    return await attempt.commit(outcome, changes);
  } catch (error) {
    if (!(error instanceof TooLargeError)) throw error;
    const slim = (change: RunChange): RunChange =>
      change.type === 'call' && change.index === index
        ? { ...change, call: withoutResult(change.call, error) }
        : change;
    return attempt.commit(outcome, changes.map(slim));
  }
}

async function firstTry(attempt: Attempt, toolbox: Toolbox, index: number): Promise<CallProgress> {
  const call = attempt.job.kept.callAt(index);
  const spec = toolbox.find(call.toolName);
  let delegation: Promise<Delegation> | undefined;
  let handOver: () => void;
  const handedOver = new Promise<void>((resolve) => {
    handOver = resolve;
  });
  const guarded = spec && {
    ...spec,
    execute(args: Arguments, context: ToolContext): Promise<unknown> {
      if (!spec.agent) return execute(attempt, spec, args, context);
      delegation = delegate(attempt, spec, args, index);
      handOver();
      // The call ends in another activity.
      return new Promise(() => {});
    },
  };
  const made = makeCall(call, settingOf(attempt, { names: toolbox.names, find: () => guarded }));
  await Promise.race([handedOver, made]);
  return delegation ?? commitCall(attempt, index);
}

/** Runs the function again with what it was given before. Its checks have passed: to refuse now would say that it never ran. */
async function tryAgain(attempt: Attempt, spec: ToolSpec, intent: CallIntent, index: number): Promise<void> {
  const { run, job } = attempt;
  const { raw, id, delivery } = job.kept.callAt(index);
  const before = reviveToolCall(intent.call);
  const { idempotencyKey, coercions } = before;
  // Decoding again is preferred, since saved arguments lose their classes.
  const decoded = await (async () => job.cancellation.race(spec.decoder.decodeAsync(raw, delivery)))().catch(
    () => undefined,
  );
  const same = decoded && identityOf(decoded.value) === identityOf(before.arguments);
  const value = same ? decoded.value : mutableCopy(before.arguments as Arguments);
  const again: ToolSpec = {
    ...spec,
    decoder: { ...spec.decoder, decodeAsync: () => ({ value, coercions }) },
    checks: [],
    needsApproval: false,
    execute(args, { context, signal, toolName, toolCallId }) {
      restore(currentCall() as OpenCall, before);
      return execute(attempt, spec, args, { context, signal, toolName, toolCallId, idempotencyKey });
    },
  };
  const { cancellation, timeoutMs } = settingOf(attempt, { names: [], find: () => again });
  if (cancellation.aborted) endIntended(run, intent, cutOff('was aborted', undefined, true));
  else await callTool(run, again, { raw, id, cancellation, timeoutMs });
}

/** Makes one of the turn's calls, or settles what an earlier attempt left of it. */
export async function call(job: Job, index: number): Promise<CallProgress | Halt> {
  const toolbox = await job.cancellation.race(job.cast.toolbox());
  return perform<CallProgress>(job, { next: 'tool-call', index }, async (attempt) => {
    const { run, task } = attempt;
    const intent = task.intent as CallIntent | undefined;
    run.expectModelCall();
    if (!intent) return firstTry(attempt, toolbox, index);
    if (intent.subRunId) return { subRunId: intent.subRunId, timeoutMs: intent.timeoutMs };
    const spec = toolbox.find(intent.call.toolName);
    const idempotent = intent.idempotent && spec?.idempotent === true;
    if (idempotent && task.tries < MAX_TRIES) await tryAgain(attempt, spec, intent, index);
    else endIntended(run, intent, cutOff(LOST, undefined, idempotent));
    return commitCall(attempt, index);
  });
}

/** Keeps a call for after the pause, asking now for any approval that it needs. */
export async function hold(job: Job, index: number): Promise<CallProgress | Halt> {
  const toolbox = await job.cancellation.race(job.cast.toolbox());
  return perform(job, {}, async (attempt) => {
    attempt.run.expectModelCall();
    await holdBack(job.kept.callAt(index), settingOf(attempt, toolbox));
    return commitCall(attempt, index);
  });
}

/** Ends the call of a sub-agent whose workflow has ended. */
export async function endSubAgent(job: Job, index: number, timedOut: boolean): Promise<CallProgress | Halt> {
  const { ledger, kept, op } = job;
  const intent = kept.open.get(op)?.intent as CallIntent;
  const subRun = kept.tree.get(intent?.subRunId ?? '') as KeptRun;
  if (subRun) await closeRun(ledger, subRun, { reason: 'aborted', message: 'Its workflow ended before the run did.' });
  return perform(job, { index }, (attempt) => {
    const { agentName } = subRun.log.head;
    const result = resultOf(subRun);
    const failed = result instanceof RunError;
    const end =
      failed && timedOut
        ? cutOff(`timed out after ${intent.timeoutMs} ms`, undefined, intent.idempotent)
        : returned(failed ? subAgentFailure(agentName, result) : subAgentAnswer(agentName, result));
    endIntended(attempt.run, intent, end);
    return commitCall(attempt, index);
  });
}
