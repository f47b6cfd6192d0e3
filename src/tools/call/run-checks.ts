import type { CallEnd, OpenCall } from '../../diagnostics/live/open-call.js';
import type { Arguments } from '../../diagnostics/record/types.js';
import { frozenCopy, mutableCopy } from '../../values/copy.js';
import type { Refusal, ToolContext, Verdict } from '../tool.js';
import type { ActiveCall } from './active-call.js';
import type { Cancellation } from './cancellation.js';
import { refused, refusedOnError } from './endings.js';

/**
 * Reads what a check returned.
 * @throws TypeError for anything that is no verdict, such as `false`: taking that for consent would let the call through.
 */
export function readVerdict<Args>(verdict: Verdict<Args>): Exclude<Verdict<Args>, void> | undefined {
  if (verdict === undefined || verdict === null) return undefined;
  if (typeof verdict === 'object') {
    if ('refuse' in verdict && typeof verdict.refuse === 'string') return { refuse: verdict.refuse };
    if ('correct' in verdict && verdict.correct !== undefined && typeof verdict.reason === 'string') {
      return { correct: verdict.correct, reason: verdict.reason };
    }
  }
  throw new TypeError('A check must return nothing, { refuse: reason } or { correct: args, reason }.');
}

/** The stage that runs a tool's checks. They share its timeout. */
export function check(call: ActiveCall): Promise<CallEnd | undefined> | undefined {
  return call.spec.checks.length > 0 ? checkOnRecord(call) : undefined;
}

async function checkOnRecord(call: ActiveCall): Promise<CallEnd | undefined> {
  const { entry } = call;
  if (!entry) return refused('check', 'Its check has no run to look at. Call it from an agent, or inside recordRun.');
  const cancellation = call.timed();
  let end: CallEnd | undefined;
  try {
    const refusal = await runChecks(call, entry, call.contextFor(cancellation), cancellation);
    end = refusal && refused('check', refusal.refuse);
  } catch (error) {
    end = call.stopped() ?? refusedOnError('check', 'Its check', error);
  } finally {
    cancellation.dispose();
  }
  if (end?.refusal === 'check') entry.check = { verdict: 'refused', reason: end.errorMessage ?? null };
  if (entry.check?.verdict === 'corrected') call.args = mutableCopy(entry.arguments as Arguments);
  return end;
}

/** Runs checks in order, each on the arguments as corrected so far, and notes their verdict and corrections on the call. */
async function runChecks(
  active: ActiveCall,
  call: OpenCall,
  context: ToolContext,
  cancellation: Cancellation,
): Promise<Refusal | undefined> {
  const reasons: string[] = [];
  for (const check of active.spec.checks) {
    const args = call.arguments as Arguments;
    const verdict = readVerdict(await cancellation.race(check(active.exposed(args), call.run.diagnostics, context)));
    if (!verdict) continue;
    if ('refuse' in verdict) return verdict;
    call.originalArguments ??= args;
    call.arguments = frozenCopy(verdict.correct);
    reasons.push(verdict.reason);
  }
  call.check =
    reasons.length > 0 ? { verdict: 'corrected', reason: reasons.join(' ') } : { verdict: 'accepted', reason: null };
  return undefined;
}
