// A run's steps, except tool calls. Local runs and Temporal activities share them, and differ only in `commit`.
import type { OpenRun } from '../../diagnostics/live/open-run.js';
import { feedbackOn, READ_RESULT } from '../../diagnostics/record/feedback.js';
import type { RunDiagnostics } from '../../diagnostics/record/types.js';
import type { Cancellation } from '../../tools/call/cancellation.js';
import { runsByItself } from '../../tools/named-checks.js';
import { copyJson } from '../../values/copy.js';
import { messageOf } from '../../values/errors.js';
import { after, type Eventually } from '../../values/eventually.js';
import type { Blueprint } from '../blueprint.js';
import { canShorten, fitRequest, readableIn } from '../context/fit-request.js';
import type { Summarise } from '../context/summary.js';
import { ABORTED, type PlannedCall, type Reply, type RunErrorDetail, type RunErrorReason, type Stop } from '../loop.js';
import { answerIn } from '../model/answer-text.js';
import { callWrittenIn } from '../model/call-markup.js';
import type { Fault } from '../model/faults.js';
import type { StepAnswerer } from '../model/model-caller.js';
import type { ModelReply } from '../model/model-request.js';
import { tryJson } from '../model/wire.js';
import type { RunResult } from '../options.js';
import { RunError } from '../run-error.js';
import { withOneHandoff } from '../team.js';
import type { Toolbox } from '../toolbox.js';
import { type Answer, judge, judgeBesideCalls } from './answer.js';
import { missingPrice } from './cost-budget.js';
import { onModel, replyTo } from './fallback.js';
import type { Frame } from './frame.js';
import type { RunLimits } from './limits.js';
import type { Requests, Step } from './requests.js';
import type { Change, RunState } from './run-state.js';
import type { TurnCall } from './turn.js';

/** What a step works with. */
export interface StepContext {
  readonly state: RunState;
  readonly run: OpenRun;
  readonly blueprint: Blueprint;
  readonly limits: RunLimits;
  readonly frame: Frame;
  readonly cancellation: Cancellation;
  readonly summarise: Summarise;
  /**
   * Ends a step: applies its changes, saves them with its record entries if the run is durable, and returns `outcome`.
   */
  commit<Outcome extends object>(outcome: Outcome, changes: readonly Change[]): Outcome | Promise<Outcome>;
}

/** Calls the `prepareStep` option, and builds the next request. */
export async function prepareStep(context: StepContext, requests: Requests, step: number): Promise<Step> {
  const { state, blueprint, run, cancellation } = context;
  const messages = Object.freeze(state.conversation);
  const info = { step, messages, diagnostics: run.diagnostics, context: run.context };
  const changes = await cancellation.race(blueprint.options.prepareStep?.(info));
  return requests.next(messages, changes ?? undefined);
}

/** Returns the turn's calls that have no result yet. A handoff goes last, because the others belong to this agent. */
export function planCalls(calls: readonly TurnCall[], toolbox: Toolbox, { own }: Blueprint): PlannedCall[] {
  const planned: PlannedCall[] = [];
  let handoff: PlannedCall | undefined;
  for (const [index, { toolName, result, approvalId, doubtful }] of calls.entries()) {
    if (result) continue;
    const spec = toolbox.find(toolName);
    const alone = Boolean(approvalId || own?.toolConcurrency === 1 || (spec && runsByItself(spec)));
    if (spec?.handsTo !== undefined && !doubtful && !handoff) handoff = { index, alone: true };
    else planned.push({ index, alone });
  }
  return handoff ? [...planned, handoff] : planned;
}

/** Prepares the step for the calls that a paused run left waiting. They get the tools that `prepareStep` offers now. */
export async function prepareResumed(context: StepContext, requests: Requests): Promise<Step> {
  const step = await prepareStep(context, requests, 0);
  if (step.toolless || !context.state.turn?.calls.some(({ toolName }) => toolName === READ_RESULT)) return step;
  context.frame.readable = readableIn(step.request, step.toolbox, context.limits);
  return { ...step, toolbox: step.toolbox.withReader() };
}

/**
 * Returns the tool that a reply calls in its text. Valid JSON is exempt in a typed answer, which may look like a call.
 */
function calledInText(text: string, { toolbox, model }: Step, typed: boolean): string | undefined {
  if (toolbox.names.length === 0 || (typed && tryJson(text) !== undefined)) return undefined;
  return callWrittenIn(text, (name) => (toolbox.find(toolbox.offerTo(model).toolName(name)) ? name : undefined));
}

/** One attempt at a reply. */
export interface Asking {
  readonly model: StepAnswerer;
  readonly step: Step;
  /** How many models have failed to give this reply. */
  readonly fallbacks: number;
  /** Receives the final step. The request is sent once the returned promise, if any, resolves. */
  announce(step: Step): undefined | Promise<unknown>;
}

function afterFault(context: StepContext, asking: Asking, { error: _, tooLarge, ...fault }: Fault): Reply {
  if (context.cancellation.aborted) return { type: 'error', retryable: false, ...ABORTED };
  if (tooLarge && canShorten(context, asking.step)) return { type: 'again' };
  return replyTo(fault, context, asking.fallbacks);
}

function afterReply(context: StepContext, step: Step, reply: ModelReply): Eventually<Reply> {
  const { blueprint, run, cancellation } = context;
  const { cutOff } = reply;
  const calls = reply.calls.length > 1 ? withOneHandoff(reply.calls, step.toolbox) : reply.calls;
  if (reply.unmetered) context.frame.markUnmetered();
  if (calls.length > 0) {
    return after(judgeBesideCalls(reply, blueprint.answerChecks, run, cancellation), (objection) =>
      context.commit<Reply>({ type: 'calls', calls: planCalls(calls, step.toolbox, blueprint) }, [
        { type: 'turn', calls, objection },
      ]),
    );
  }
  // The provider paused its turn. The reply is kept without checks, and the provider continues in the next step.
  if (reply.paused) return context.commit<Reply>({ type: 'calls', calls: [] }, [{ type: 'answer', cutOff }]);
  const typed = blueprint.output !== undefined;
  const called = calledInText(answerIn(reply.message, typed), step, typed);
  return context.commit<Reply>({ type: 'answer' }, [{ type: 'answer', cutOff, ...(typed && { typed }), called }]);
}

function send(context: StepContext, asking: Asking, step: Step): Promise<Reply> {
  return asking.model
    .call(step, context.cancellation, context.limits.modelTimeoutMs)
    .then((reply) =>
      'error' in reply
        ? context.commit(afterFault(context, asking, reply), [{ type: 'cause', value: reply.error }])
        : afterReply(context, step, reply),
    );
}

/** Makes one attempt at a reply. */
export function complete(context: StepContext, asking: Asking): Eventually<Reply> {
  const chosen = onModel(context, asking.step, asking.fallbacks);
  const unpriced = context.frame.limitsCost && missingPrice(context.run, chosen.model, context.limits);
  return after(unpriced || fitRequest(context, chosen), (step) =>
    'reason' in step
      ? context.commit<Reply>({ type: 'error', retryable: false, ...step }, [])
      : after(asking.announce(step), () => send(context, asking, step)),
  );
}

/** Decodes and checks the answer. If it is refused, adds feedback for the model. */
export async function judgeAnswer(context: StepContext): Promise<{ objection?: string }> {
  const { state, blueprint, run, cancellation } = context;
  const answer = state.answer as Answer;
  const judgement = await judge(answer, blueprint, run, cancellation, context.limits.maxAnswerRetries);
  if (judgement.reason === undefined) {
    run.recordOutput(answer.text);
    const schema = blueprint.output?.hideInherited && blueprint.output.schema;
    return context.commit({}, [{ type: 'output', value: judgement.output, schema }]);
  }
  const { reason, told, error } = judgement;
  return context.commit({ objection: reason }, [
    { type: 'message', message: feedbackOn('answer', told) },
    { type: 'cause', value: error },
  ]);
}

/** Returns the stop for an unexpected error, such as one from a hook. */
export function stopFor(error: unknown, { aborted }: Cancellation, what = ''): Stop {
  return aborted ? ABORTED : { reason: 'internal', message: `The run failed: ${what}${messageOf(error)}` };
}

/** Returns a finished run's result, or the `RunError` to reject with. */
export function resultOf(
  state: Pick<RunState, 'log' | 'conversation' | 'output' | 'cause'>,
  diagnostics: RunDiagnostics,
): RunResult<unknown> | RunError {
  const { errorMessage, errorType, pendingApprovals, status } = diagnostics;
  const messages = copyJson(state.conversation);
  if (errorMessage !== null) {
    const reason = errorType as RunErrorReason;
    const cause = reason === 'budget' || reason === 'max_steps' ? undefined : state.cause;
    return new RunError(
      { reason, detail: diagnostics.errorDetail as RunErrorDetail | undefined, message: errorMessage },
      { diagnostics, messages, cause },
    );
  }
  const last = state.log.completions.at(-1)?.value;
  const withdrawn = diagnostics.refusedAnswers.at(-1)?.sequence === last?.sequence;
  return {
    text: last?.response && !withdrawn ? answerIn(last.response) : '',
    agentName: diagnostics.activeAgent ?? diagnostics.agentName,
    finishReason: last?.finishReason ?? null,
    messages,
    diagnostics,
    pendingApprovals,
    paused: status === 'paused',
    output: state.output,
  } as RunResult<unknown>;
}
