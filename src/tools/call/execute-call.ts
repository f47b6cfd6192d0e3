// The second half of a call: running its function.
import type { CallEnd, OpenCall } from '../../diagnostics/live/open-call.js';
import type { CallKeeper } from '../../diagnostics/live/open-run.js';
import type { ActiveCall } from './active-call.js';
import { type CallResult, Ended, Suspension } from './call-request.js';
import { type Cancellation, isPromiseLike } from './cancellation.js';
import { cutOff, judged, refused, returned, threw, unapproved, withNote } from './endings.js';
import { lostAnswerIn } from './lost-answer.js';
import { effectDigestOf } from './repeats.js';

/** Returns an unknown outcome if the error shows that the work may have been done, such as a broken connection. */
function endIfLost(call: ActiveCall, error: unknown): CallEnd | undefined {
  const what = lostAnswerIn(error);
  return what === undefined ? undefined : cutOff(what, error, call.repeatable);
}

/** Returns the end of a call whose function threw, timed out or was aborted. */
async function endAfter(call: ActiveCall, error: unknown, cancellation: Cancellation): Promise<CallEnd> {
  if (!cancellation.aborted) return endIfLost(call, error) ?? threw(error);
  await Promise.all(call.entry?.subRunEnds ?? []);
  const what = cancellation.timedOut ? `timed out after ${cancellation.timedOutAfter} ms` : 'was aborted';
  return cutOff(what, cancellation.reason, call.repeatable);
}

/**
 * In a conversation, saves the call with an unknown outcome before it runs, in case the process dies. Returns a refusal
 * if the save fails or the run is aborted meanwhile.
 */
async function announce(call: ActiveCall, entry: OpenCall, keeper: CallKeeper): Promise<CallEnd | undefined> {
  const ifLost = withNote(cutOff('was cut off when its process stopped', undefined, call.repeatable), entry);
  const saved = await keeper.beforeCall(entry, ifLost);
  return call.stopped() ?? (saved ? undefined : refused('stopped', 'Its conversation could not save it first.'));
}

/**
 * Runs the function of a prepared call, until it ends or is suspended. If the function throws, that is in the result.
 */
export async function executeCall(call: ActiveCall): Promise<CallResult> {
  const { spec, request, entry } = call;
  if (entry && spec.idempotent) entry.argumentsDigest = effectDigestOf(call, entry.idempotencyKey);
  const unsaved = entry?.run.keeper && (await announce(call, entry, entry.run.keeper));
  if (unsaved) return unsaved;
  const timed = call.timed();
  let end: CallEnd;
  entry?.cleared();
  const context = call.contextFor(timed);
  context.listener = call;
  try {
    const args = call.exposed(call.args);
    const running = request.execute ? request.execute(args, context) : spec.execute(args, context);
    const result = isPromiseLike(running) ? await timed.race(running) : running;
    if (result instanceof Suspension)
      return { ...unapproved(), paused: result.approvals, suspended: result, input: call.input() };
    end = result instanceof Ended ? result.end : returned(result);
    // A returned error is treated like a thrown error.
    if (end.outcome === 'failed' && end.error === result) end = { ...end, ...endIfLost(call, result) };
  } catch (error) {
    end = await endAfter(call, error, timed);
  } finally {
    context.listener = undefined;
    timed.dispose();
  }
  return withNote(judged(request.amend ? request.amend(end) : end, spec.failsWhen), entry);
}
