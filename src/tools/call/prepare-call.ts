// The first half of a call: every stage that can stop its function from running.
import type { Decoded } from '../../arguments/decoder.js';
import type { Arguments } from '../../diagnostics/record/types.js';
import type { ActiveCall } from './active-call.js';
import { approve, resume } from './approve-call.js';
import type { CallResult } from './call-request.js';
import { isPromiseLike } from './cancellation.js';
import { badArguments, refused } from './endings.js';
import { guardRepeat } from './repeats.js';
import { check } from './run-checks.js';

/** What a stage returns: the call's end, or undefined to continue. It is a promise only if the stage had to wait. */
export type Verdict = CallResult | undefined | Promise<CallResult | undefined>;

const STAGES: readonly ((call: ActiveCall) => Verdict)[] = [decode, resume, check, guardRepeat, approve, release];

function decode(call: ActiveCall): Verdict {
  const { raw, delivery, decoded, cancellation } = call.request;
  const take = ({ value, coercions, notice }: Decoded<Arguments>): undefined => {
    call.entry?.decoded(value, coercions);
    call.args = value;
    if (call.entry && notice) call.entry.notice = notice;
  };
  const refuse = (error: unknown): CallResult => call.stopped() ?? badArguments(error);
  try {
    const decoding = decoded ?? call.spec.decoder.decodeAsync(raw, delivery);
    return isPromiseLike(decoding) ? Promise.resolve(cancellation.race(decoding)).then(take, refuse) : take(decoding);
  } catch (error) {
    return refuse(error);
  }
}

function release(call: ActiveCall): Verdict {
  if (call.request.askOnly) return refused('stopped', 'An earlier call is waiting for approval.');
  return call.stopped() ?? call.replayed?.instead();
}

/**
 * Runs the stages in order, and returns the first end that a stage gives. Undefined means that the call may execute.
 */
export function prepareCall(call: ActiveCall, from = 0): Verdict {
  for (let index = from; index < STAGES.length; index++) {
    const verdict = STAGES[index]?.(call);
    if (verdict instanceof Promise) return verdict.then((end) => end ?? prepareCall(call, index + 1));
    if (verdict) return verdict;
  }
  return undefined;
}
