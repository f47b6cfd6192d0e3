// The second half of a call: running its function.
import type { CallEnd } from '../../diagnostics/live/open-call.js';
import { ToldError } from '../told-error.js';
import type { ActiveCall } from './active-call.js';
import { type CallResult, Suspension } from './call-request.js';
import { type Cancellation, isPromiseLike } from './cancellation.js';
import { cutOff, judged, returned, threw, unapproved, withNote } from './endings.js';
import { effectDigestOf } from './repeats.js';

/** What `fetch` and most clients throw when they give up waiting, by which time the other side may have acted. */
function isTimeout(error: unknown): boolean {
  return error instanceof Error && error.name === 'TimeoutError';
}

/** The end of a call whose function threw, or was given up on. */
async function endAfter(call: ActiveCall, error: unknown, cancellation: Cancellation): Promise<CallEnd> {
  const { repeatable } = call;
  const { timeoutMs = call.request.timeoutMs } = call.spec;
  if (error instanceof ToldError && error.mayHaveRun) return cutOff(error.message, error, repeatable);
  if (!cancellation.aborted) return isTimeout(error) ? cutOff('timed out', error, repeatable) : threw(error);
  await Promise.all(call.entry?.subRunEnds ?? []);
  const what = cancellation.timedOut ? `timed out after ${timeoutMs} ms` : 'was aborted';
  return cutOff(what, cancellation.reason, repeatable);
}

/** Runs the function of a prepared call, until it ends or is suspended. It never rejects for what the function does. */
export async function executeCall(call: ActiveCall): Promise<CallResult> {
  const { spec, request, entry } = call;
  const timed = call.timed();
  let end: CallEnd;
  if (entry && spec.idempotent) entry.argumentsDigest = effectDigestOf(call, entry.idempotencyKey);
  entry?.cleared();
  try {
    const context = call.contextFor(timed);
    const args = call.exposed(call.args);
    const running = request.execute ? request.execute(args, context) : spec.execute(args, context);
    const result = isPromiseLike(running) ? await timed.race(running) : running;
    if (result instanceof Suspension)
      return { ...unapproved(), paused: result.approvals, suspended: result, input: call.input() };
    end = returned(result);
  } catch (error) {
    end = await endAfter(call, error, timed);
  } finally {
    timed.dispose();
  }
  return withNote(judged(request.amend ? request.amend(end) : end, spec.failsWhen), entry);
}
