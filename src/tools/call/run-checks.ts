import type { CallEnd, OpenCall } from '../../diagnostics/live/open-call.js';
import type { Arguments, CheckRecord } from '../../diagnostics/record/types.js';
import { frozenCopy, mutableCopy } from '../../values/copy.js';
import type { Refusal, Verdict } from '../tool.js';
import type { ActiveCall } from './active-call.js';
import type { CallContext } from './call-context.js';
import type { Cancellation } from './cancellation.js';
import { refused, refusedOnError } from './endings.js';

/** The corrections, asks and notes that a call's checks have returned so far. */
interface Remarks {
  readonly corrections: string[];
  readonly asks: Set<string>;
  readonly notes: Set<string>;
}

const VERDICTS = 'nothing, { refuse: reason }, { ask: reason }, { note: reason } or { correct: args, reason }';

/**
 * Validates what a check returned. `refuse` wins over any other key. `ask` together with `correct` is invalid.
 * @throws TypeError for an invalid verdict, such as `false`. Treating it as acceptance would let the call through.
 */
export function readVerdict<Args>(verdict: Verdict<Args>): Exclude<Verdict<Args>, void> | undefined {
  if (verdict === undefined || verdict === null) return undefined;
  if (typeof verdict === 'object') {
    const { refuse, ask, correct, reason, note } = verdict as Record<string, unknown>;
    if (typeof refuse === 'string') return { refuse };
    const corrects = correct !== undefined && typeof reason === 'string';
    if (corrects && ask === undefined) return { correct: correct as Args, reason };
    if (refuse === undefined && correct === undefined) {
      if (typeof ask === 'string') return { ask };
      if (typeof note === 'string' && ask === undefined) return { note };
    }
  }
  throw new TypeError(`A check must return ${VERDICTS}.`);
}

/** Rebuilds a paused call's check record from the reason on its approval request. */
export function checkThatAsked(reason: string): CheckRecord {
  return { verdict: 'accepted', reason: null, asks: Object.freeze(reason.split('\n')) };
}

/** The stage that runs a tool's checks. They share its timeout. */
export function check(call: ActiveCall): Promise<CallEnd | undefined> | undefined {
  return call.spec.checks.length > 0 ? checkOnRecord(call) : undefined;
}

async function checkOnRecord(call: ActiveCall): Promise<CallEnd | undefined> {
  const { entry } = call;
  if (!entry) return refused('check', 'Its check has no run to look at. Call it from an agent, or inside recordRun.');
  const cancellation = call.timed();
  const context = call.contextFor(cancellation);
  const remarks: Remarks = { corrections: [], asks: new Set(), notes: new Set() };
  let end: CallEnd | undefined;
  try {
    const refusal = await runChecks(call, entry, context, cancellation, remarks);
    end = refusal && refused('check', refusal.refuse);
  } catch (error) {
    end = call.stopped() ?? refusedOnError('check', 'Its check', error);
  } finally {
    cancellation.dispose();
  }
  if (end?.refusal !== 'stopped') entry.check = checkRecord(end, remarks, context);
  if (entry.check?.verdict === 'corrected') call.args = mutableCopy(entry.arguments as Arguments);
  return end;
}

function checkRecord(end: CallEnd | undefined, remarks: Remarks, { sources }: CallContext): CheckRecord {
  const { corrections, asks, notes } = remarks;
  const record: { -readonly [Key in keyof CheckRecord]: CheckRecord[Key] } = { verdict: 'accepted', reason: null };
  if (end) Object.assign(record, { verdict: 'refused', reason: end.errorMessage ?? null });
  else if (corrections.length > 0) Object.assign(record, { verdict: 'corrected', reason: corrections.join(' ') });
  // Nobody is asked about a call that a later check refuses.
  if (asks.size > 0 && !end) record.asks = Object.freeze([...asks]);
  if (notes.size > 0) record.notes = Object.freeze([...notes]);
  if (sources) record.sources = Object.freeze(sources);
  return record;
}

/** Runs checks in order, each on the arguments as corrected so far, until one refuses. */
async function runChecks(
  active: ActiveCall,
  call: OpenCall,
  context: CallContext,
  cancellation: Cancellation,
  remarks: Remarks,
): Promise<Refusal | undefined> {
  for (const [index, check] of active.spec.checks.entries()) {
    context.turnTo(index);
    const args = call.arguments as Arguments;
    const verdict = readVerdict(await cancellation.race(check(active.exposed(args), call.run.diagnostics, context)));
    if (!verdict) continue;
    if ('refuse' in verdict) return verdict;
    if ('ask' in verdict) remarks.asks.add(verdict.ask);
    else if ('note' in verdict) remarks.notes.add(verdict.note);
    else {
      call.originalArguments ??= args;
      call.arguments = frozenCopy(verdict.correct);
      remarks.corrections.push(verdict.reason);
    }
  }
  return undefined;
}
