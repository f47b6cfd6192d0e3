// The steps that make a turn's calls.
import { ArgumentError, createIssue } from '../../arguments/argument-error.js';
import type { CallEnd, OpenCall } from '../../diagnostics/live/open-call.js';
import type { OpenRun } from '../../diagnostics/live/open-run.js';
import { currentStandIn } from '../../diagnostics/live/stand-in.js';
import type { CallRequest, CallResult } from '../../tools/call/call-request.js';
import { callTool } from '../../tools/call/call-tool.js';
import { badArguments, outputOf, refused, stoppedPartWay, unknownTool } from '../../tools/call/endings.js';
import { declaredNameOf, type ToolSpec } from '../../tools/spec.js';
import type { CallOutcome } from '../loop.js';
import type { ModelStandIn } from '../model/model-caller.js';
import type { Toolbox } from '../toolbox.js';
import type { Change } from './run-state.js';
import type { StepContext } from './steps.js';
import { notingRepeats } from './stuck.js';
import type { PausedSubRun, TurnCall } from './turn.js';

const ENDED: CallOutcome = { call: 'ended' };
const PAUSED: CallOutcome = { call: 'paused' };

/** Returns the change that gives a call its result. */
export function answering(index: number, end: CallEnd): Change {
  return { type: 'result', index, output: outputOf(end) };
}

function onRefusal<End extends CallEnd>(call: OpenCall, end: End): End {
  return currentStandIn<ModelStandIn>()?.countsRepeats(call.run) === false ? end : notingRepeats(call, end);
}

/** Records a call that is refused before it reaches `callTool`, and returns its end. */
function recordUnmade(run: OpenRun, call: TurnCall, spec: ToolSpec | undefined, refusal: CallEnd): CallEnd {
  const entry = run.startToolCall({ toolName: call.toolName, id: call.id, rawArguments: call.raw });
  if (spec) entry.declaredName = declaredNameOf(spec);
  if (spec?.readOnly === true) entry.readOnly = true;
  const end = call.subRun ? stoppedPartWay(refusal) : onRefusal(entry, refusal);
  entry.end(end);
  return end;
}

/** Returns the refusal for a call that may be cut off, or that has a `problem`. */
export function endOfDoubtful({ raw, problem }: Pick<TurnCall, 'raw' | 'problem'>): CallEnd {
  const facts = { path: '', code: 'syntax', expected: 'complete arguments', received: raw } as const;
  const issue =
    problem === undefined
      ? createIssue(facts, 'The reply was cut off, so some of them may be missing.')
      : { ...createIssue({ ...facts, expected: 'a well-formed call' }), message: problem };
  return badArguments(new ArgumentError([issue]));
}

function refusalOf(call: TurnCall, spec: ToolSpec | undefined, toolbox: Toolbox): CallEnd | undefined {
  if (!spec && call.problem === undefined) return unknownTool(call.toolName, toolbox.names);
  if (call.subRun && !spec?.agent) return refused('stopped', 'The tool is no longer an agent.');
  return call.doubtful ? endOfDoubtful(call) : undefined;
}

/** Builds the `callTool` request for one of the turn's calls. */
export function requestFor({ state, run, frame, cancellation, limits }: StepContext, index: number): CallRequest {
  const { raw, id, delivery, input, resumed } = state.callAt(index);
  const request = {
    raw,
    id,
    delivery,
    input,
    cancellation,
    ask: frame.ask,
    timeoutMs: limits.toolTimeoutMs,
    onRefusal,
  };
  if (!resumed) return request;
  const { approvalId, shown } = resumed;
  const pendings = shown || !approvalId ? [] : run.log.earlierRuns.flatMap((earlier) => earlier.pendingApprovals);
  const asked = pendings.find((pending) => pending.approvalId === approvalId);
  return {
    ...request,
    resumed: { ...resumed, shown: shown ?? asked?.arguments, asked: resumed.asked ?? asked?.reason },
  };
}

/** Overrides for a call's request. */
type How = Pick<CallRequest, 'execute' | 'askOnly' | 'input'>;

function changeFor(index: number, end: CallResult, how: How | undefined): Change {
  if (!end.paused)
    return how?.askOnly ? { type: 'wait', index, input: how.input as TurnCall['input'] } : answering(index, end);
  const waiting = end.suspended
    ? { subRun: end.suspended.state as PausedSubRun | undefined }
    : { approvalId: end.paused[0]?.approvalId };
  return { type: 'wait', index, input: end.input, ...waiting };
}

/** Makes one of the turn's calls, and commits its result or its wait for approval. */
export function makeCall(context: StepContext, toolbox: Toolbox, index: number, how?: How): Promise<CallOutcome> {
  const { state, run } = context;
  const call = state.callAt(index);
  const spec = toolbox.find(call.toolName);
  const refusal = refusalOf(call, spec, toolbox);
  if (refusal)
    return Promise.resolve(context.commit(ENDED, [answering(index, recordUnmade(run, call, spec, refusal))]));
  const request = requestFor(context, index);
  return callTool(run, spec as ToolSpec, how ? { ...request, ...how } : request).then((end) =>
    context.commit(end.paused ? PAUSED : ENDED, [changeFor(index, end, how)]),
  );
}

/**
 * Postpones a call until the run resumes. A call that could never run is refused now, because the saved messages don't
 * keep its raw text.
 */
export async function holdBack(context: StepContext, toolbox: Toolbox, index: number): Promise<CallOutcome> {
  const call = context.state.callAt(index);
  const spec = toolbox.find(call.toolName);
  if (!spec || refusalOf(call, spec, toolbox)) return makeCall(context, toolbox, index);
  // A call can be resumed from messages only if an earlier call of the reply is waiting.
  if (spec.handsTo !== undefined && !context.state.turn?.calls.slice(0, index).some(({ result }) => !result)) {
    const later = refused(
      'stopped',
      'Another call of the reply had to wait for approval. Hand off again, if you still want to.',
    );
    return context.commit(ENDED, [answering(index, recordUnmade(context.run, call, spec, later))]);
  }
  let { input } = call;
  try {
    input ??= spec.decoder.canonical(call.raw, call.delivery).value;
  } catch (error) {
    return context.commit(ENDED, [answering(index, recordUnmade(context.run, call, spec, badArguments(error)))]);
  }
  if (call.resumed?.decision || !(spec.needsApproval || call.approvalId))
    return context.commit(ENDED, [{ type: 'wait', index, input }]);
  return makeCall(context, toolbox, index, { input, askOnly: true });
}

/** Refuses every call that has no result yet, so that the conversation can be sent to a provider again. */
export function stopCalls(
  run: OpenRun,
  calls: Iterable<readonly [number, TurnCall]>,
  why: string,
  toolbox?: Toolbox,
): Change[] {
  const refusal = refused('stopped', `The run stopped first. ${why}`);
  return [...calls].flatMap(([index, call]) =>
    call.result ? [] : answering(index, recordUnmade(run, call, toolbox?.find(call.toolName), refusal)),
  );
}
