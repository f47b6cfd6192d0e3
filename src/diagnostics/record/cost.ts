import { addAmounts } from '../../values/amounts.js';
import type { ChatCompletionDiagnostics, RunDiagnostics, UnknownCost } from './types.js';

/** The cost fields of a run's record. If both are absent, no prices were given. */
export type RunCost = Pick<RunDiagnostics, 'totalCost' | 'unknownCost'>;

/** Nothing spent. */
export const NO_COST: RunCost = { totalCost: '0' };

/** The cost of work for which there were no prices. */
export const UNPRICED: RunCost = {};

/** The cost of a run whose process ended first. It may have sent requests that are not on record. */
export const INTERRUPTED_COST: RunCost = { unknownCost: Object.freeze({ reason: 'interrupted' }) };

/** What a completion adds to the cost of its run. */
export function costAddedBy({ cost, unknownCost: reason, model, sequence }: ChatCompletionDiagnostics): RunCost {
  if (cost !== undefined) return { totalCost: cost };
  return reason ? { unknownCost: Object.freeze({ reason, model, sequence }) } : UNPRICED;
}

const placeOf = ({ unknownCost }: RunCost): number =>
  unknownCost ? (unknownCost.sequence ?? Number.MAX_SAFE_INTEGER) : Number.POSITIVE_INFINITY;

/** Adds two costs. The sum is unknown if either cost is. It keeps the earliest reason, whichever order they come in. */
export function addCosts(a: RunCost, b: RunCost): RunCost {
  if (a.totalCost === undefined) return placeOf(b) < placeOf(a) ? b : a;
  return b.totalCost === undefined ? b : { totalCost: addAmounts(a.totalCost, b.totalCost) };
}

/** Whether a run, or its JSON form, spent nothing but has no `totalCost`. Only a release without costs writes that. */
export function predatesCosts(
  run: RunCost & Record<'chatCompletions' | 'subRuns', readonly unknown[]> & { readonly pendingCompletion: unknown },
): boolean {
  return run.totalCost === undefined && !run.pendingCompletion && run.chatCompletions.length + run.subRuns.length === 0;
}

/** Why a cost is unknown, for a person. */
export function whyUnknown({ reason, model }: UnknownCost): string {
  if (reason === 'interrupted') return 'a run was interrupted';
  if (reason === 'usage') return `the usage of a request to "${model}" was not reported in full`;
  if (reason === 'price') return `there is no price for "${model}"`;
  return `"${model}" used its cache, and has no ${reason === 'cache_read_price' ? 'cacheRead' : 'cacheWrite'} price`;
}
