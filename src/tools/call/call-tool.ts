import type { CallEnd, OpenCall } from '../../diagnostics/live/open-call.js';
import type { OpenRun } from '../../diagnostics/live/open-run.js';
import type { Arguments, ToolCallDiagnostics } from '../../diagnostics/record/types.js';
import { after, type Eventually } from '../../values/eventually.js';
import { isOpaque, typedIdentityOf } from '../../values/identity.js';
import type { ToolSpec } from '../spec.js';
import { ActiveCall } from './active-call.js';
import type { CallRequest, CallResult } from './call-request.js';
import { stoppedPartWay, withNote } from './endings.js';
import { executeCall } from './execute-call.js';
import { prepareCall } from './prepare-call.js';
import { restoreArguments } from './restore-arguments.js';

function putOnRecord({ entry, request }: ActiveCall, result: CallResult): Eventually<CallResult> {
  let end = request.resumed?.started && !result.paused ? stoppedPartWay(result) : result;
  if (end.refusal && entry && request.onRefusal) end = request.onRefusal(entry, end);
  if (result.paused) entry?.pause(result.paused);
  else if (request.askOnly) entry?.discard();
  else entry?.end(end);
  return entry?.run.keeper ? entry.run.keeper.afterCall(entry).then(() => end) : end;
}

function onRecord(call: ActiveCall, work: () => Eventually<CallResult>): Promise<CallResult> {
  return Promise.resolve(call.entry ? call.entry.within(work) : work()).then((result) => putOnRecord(call, result));
}

/**
 * Makes a tool call: prepares it, executes it and records it. Every loop and host calls this. Without a run, nothing is
 * recorded. A mistake by the model or the tool is in the result, and never rejects the promise.
 */
export function callTool(run: OpenRun | undefined, spec: ToolSpec, request: CallRequest): Promise<CallResult> {
  const call = new ActiveCall(run, spec, request);
  return onRecord(call, () => after(prepareCall(call), (end) => end ?? executeCall(call)));
}

/**
 * Executes a call that an earlier attempt had prepared. The checks don't run again, because a refusal would claim that
 * the call never ran.
 * @param otherwise The end to use if the schema no longer gives the same arguments, or the run is aborted.
 */
export function retryCall(
  run: OpenRun,
  spec: ToolSpec,
  request: CallRequest,
  before: ToolCallDiagnostics,
  otherwise: CallEnd,
): Promise<CallResult> {
  const call = new ActiveCall(run, spec, request);
  const wanted = typedIdentityOf(before.arguments);
  // The record does not show what a correction did to an instance's private fields.
  const fits = (args: Arguments): boolean =>
    typedIdentityOf(args) === wanted && !(before.check?.verdict === 'corrected' && isOpaque(args));
  const entry = call.entry as OpenCall;
  entry.restore(before);
  entry.startedAt = before.startedAt;
  return onRecord(call, async () => {
    const args = await restoreArguments(call, before.arguments as Arguments, fits);
    if (!args || request.cancellation.aborted) return withNote(otherwise, before);
    call.args = args;
    return executeCall(call);
  });
}
