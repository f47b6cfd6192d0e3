// The tasks that make a run's calls. Between its checks and its function, a call writes an intent to the journal. So a
// later attempt can tell whether the call never ran, may have run, or has finished.

import { blueprintOf } from '../agent/blueprint.js';
import type { CallOutcome } from '../agent/loop.js';
import { answering, holdBack, makeCall, requestFor } from '../agent/run/call-steps.js';
import { inputMessagesOf } from '../agent/run/read-conversation.js';
import { earlierRunsOf, subAgentAnswer, subAgentFailure } from '../agent/run/sub-agent.js';
import { RunError } from '../agent/run-error.js';
import type { Toolbox } from '../agent/toolbox.js';
import { reviveToolCall } from '../diagnostics/json/revive-record.js';
import type { CallEnd, OpenCall } from '../diagnostics/live/open-call.js';
import { currentCall } from '../diagnostics/live/scope.js';
import { toolCallToJson } from '../diagnostics/record/entries.js';
import { sealMessage } from '../diagnostics/record/request-chain.js';
import { resumedRunIdOf } from '../diagnostics/record/resumed-run.js';
import type { Arguments } from '../diagnostics/record/types.js';
import { newRun } from '../journal/entry-format.js';
import type { JournaledRun } from '../journal/journaled-run.js';
import { Suspension } from '../tools/call/call-request.js';
import { retryCall } from '../tools/call/call-tool.js';
import { cutOff, judged, returned } from '../tools/call/endings.js';
import { isRead, type ToolSpec } from '../tools/spec.js';
import { type Attempt, type Job, perform } from './attempt.js';
import { type CallIntent, closeRun, durableResultOf, endIntended } from './close-run.js';
import type { CallProgress, Delegation, Halt } from './protocol.js';

/** How often an idempotent call is started. A tool that takes its worker down would otherwise take down every one. */
const MAX_TRIES = 3;

const LOST = 'was cut off when its worker stopped';

function intentFor({ job }: Attempt, spec: ToolSpec, call: OpenCall): CallIntent {
  const timeoutMs = spec.timeoutMs ?? job.code.limits.toolTimeoutMs;
  const idempotent = spec.idempotent === true || call.readOnly === true;
  return {
    call: toolCallToJson(call.entryFor(cutOff(LOST, undefined, idempotent))),
    idempotent,
    timeoutMs: Number.isFinite(timeoutMs) ? timeoutMs : undefined,
  };
}

/** Wraps a tool's function so that it starts only after its intent is in the journal. */
function announced(attempt: Attempt, spec: ToolSpec): ToolSpec['execute'] {
  return async (args, context) => {
    await attempt.intend(intentFor(attempt, spec, currentCall() as OpenCall));
    context.signal.throwIfAborted();
    return spec.execute(args, context);
  };
}

/** Starts a sub-agent's run in the journal, for the workflow to drive. */
async function delegate(attempt: Attempt, spec: ToolSpec, args: Arguments, index: number): Promise<Delegation> {
  const call = currentCall() as OpenCall;
  const { log } = attempt.state;
  const { subRun: paused } = attempt.state.callAt(index);
  const inputMessages = inputMessagesOf(paused?.messages ?? (args.input as string)).map(sealMessage);
  const run = newRun({
    agentName: blueprintOf(spec.agent as object).options.name,
    parentRunId: call.runId,
    parentSequence: call.sequence,
    inputMessages,
    metadata: log.head.metadata,
    resumedRunId: paused && resumedRunIdOf(inputMessages, earlierRunsOf(paused, log), true),
  });
  const intent = { ...intentFor(attempt, spec, call), subRunId: run.runId };
  await attempt.intend(intent, [...attempt.run.changes(), { type: 'sub-run', run, index }]);
  attempt.run.publish();
  return { subRunId: run.runId, timeoutMs: intent.timeoutMs };
}

async function firstTry(attempt: Attempt, toolbox: Toolbox, index: number): Promise<CallProgress> {
  const spec = toolbox.find(attempt.state.callAt(index).toolName);
  // A handoff needs no intent: it changes only the run, and that change is written atomically with its outcome.
  if (spec?.handsTo !== undefined) return makeCall(attempt, toolbox, index);
  if (!spec?.agent) return makeCall(attempt, toolbox, index, spec && { execute: announced(attempt, spec) });
  let delegation: Promise<Delegation> | undefined;
  const execute = (args: Arguments): Suspension => {
    delegation = delegate(attempt, spec, args, index);
    return new Suspension([]);
  };
  // A call that has started its sub-agent ends in another activity, so its task stays open.
  const commit: Attempt['commit'] = async (outcome, changes) =>
    delegation ? outcome : attempt.commit(outcome, changes);
  const outcome = await makeCall({ ...attempt, commit }, toolbox, index, { execute });
  return delegation ?? outcome;
}

function ended(attempt: Attempt, index: number, end: CallEnd): Promise<CallOutcome> {
  return attempt.commit<CallOutcome>({ call: 'ended' }, [answering(index, end)]);
}

/** Makes one of the turn's calls, or settles what an earlier attempt left of it. */
export async function call(job: Job, index: number): Promise<CallProgress | Halt> {
  const toolbox = await job.cancellation.race(job.code.toolbox());
  return perform<CallProgress>(job, { next: 'tool-call', index }, async (attempt) => {
    const { run, task } = attempt;
    const intent = task.intent as CallIntent | undefined;
    run.expectModelCall();
    if (!intent) return firstTry(attempt, toolbox, index);
    if (intent.subRunId) return { subRunId: intent.subRunId, timeoutMs: intent.timeoutMs };
    const spec = toolbox.find(intent.call.toolName);
    const before = reviveToolCall(intent.call);
    const idempotent = intent.idempotent && spec && (spec.idempotent === true || isRead(spec, before.arguments));
    const lost = cutOff(job.cancellation.aborted ? 'was aborted' : LOST, undefined, idempotent);
    if (!idempotent || task.tries >= MAX_TRIES) return ended(attempt, index, endIntended(run, intent, lost));
    const request = { ...requestFor(attempt, index), execute: announced(attempt, spec) };
    return ended(attempt, index, await retryCall(run, spec, request, before, lost));
  });
}

/** Keeps a call for after the pause, asking now for any approval that it needs. */
export async function hold(job: Job, index: number): Promise<CallProgress | Halt> {
  const toolbox = await job.cancellation.race(job.code.toolbox());
  return perform(job, {}, (attempt) => {
    attempt.run.expectModelCall();
    return holdBack(attempt, toolbox, index);
  });
}

/** Ends the call of a sub-agent whose workflow has ended. */
export async function endSubAgent(job: Job, index: number, timedOut: boolean): Promise<CallProgress | Halt> {
  const { runJournal, journaled, op } = job;
  const intent = journaled.open.get(op)?.intent as CallIntent;
  const subRun = journaled.tree.get(intent?.subRunId ?? '') as JournaledRun;
  if (subRun)
    await closeRun(runJournal, subRun, { reason: 'aborted', message: 'Its workflow ended before the run did.' });
  // The sub-agent has run, so its call ends even on a worker that can't say which tools the step had.
  const toolbox = await job.code.toolbox().catch(() => undefined);
  return perform(job, { index }, (attempt) => {
    const { agentName } = subRun.log.head;
    const result = durableResultOf(subRun);
    const failed = result instanceof RunError;
    const end =
      failed && timedOut
        ? cutOff(`timed out after ${intent.timeoutMs} ms`, undefined, intent.idempotent)
        : returned(failed ? subAgentFailure(agentName, result) : subAgentAnswer(agentName, result));
    const { failsWhen } = toolbox?.find(intent.call.toolName) ?? {};
    return ended(attempt, index, endIntended(attempt.run, intent, judged(end, failsWhen)));
  });
}
