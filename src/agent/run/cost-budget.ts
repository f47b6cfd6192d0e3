import type { OpenRun } from '../../diagnostics/live/open-run.js';
import { priceIn } from '../../diagnostics/live/prices.js';
import { currentStandIn } from '../../diagnostics/live/stand-in.js';
import { whyUnknown } from '../../diagnostics/record/cost.js';
import type { RunLog } from '../../diagnostics/record/run-log.js';
import type { UnknownCost } from '../../diagnostics/record/types.js';
import { reaches } from '../../values/amounts.js';
import type { Stop } from '../loop.js';
import type { LanguageModel } from '../model/language-model.js';
import type { ModelStandIn } from '../model/model-caller.js';
import type { RunLimits } from './limits.js';

const FIXES: Partial<Record<UnknownCost['reason'], string>> = {
  usage:
    ' That happens when a request times out or breaks off, or when usage reports are off (see includeUsage in @ai-sdk/openai-compatible).',
  interrupted: '',
};

const stop = (message: string): Stop => ({ reason: 'budget', detail: 'unknown_cost', message });

function cantBeKept(unknown: UnknownCost | undefined): Stop {
  const why = unknown ? whyUnknown(unknown) : 'some work on record has no cost';
  const fix = (unknown && FIXES[unknown.reason]) ?? ' Add the price to `prices`, or drop budget.cost.';
  return stop(`The cost budget can't be kept, because ${why}.${fix}`);
}

/** Finds a sub-agent that stopped for lack of a price. It spent nothing, but the calling run must stop too. */
function stopBelow({ subRuns }: RunLog): Stop | undefined {
  for (const { value: below } of subRuns) {
    const { errorDetail, errorMessage } = below.state;
    const found = errorDetail === 'unknown_cost' ? stop(errorMessage ?? '') : stopBelow(below);
    if (found) return found;
  }
  return undefined;
}

/** Returns a stop if the run's cost has reached its budget, or is unknown. */
export function overCost(limit: string, log: RunLog): Stop | undefined {
  const { totalCost, unknownCost } = log.cost;
  if (totalCost === undefined) return cantBeKept(unknownCost);
  if (!reaches(totalCost, limit)) return stopBelow(log);
  return { reason: 'budget', message: `The cost budget of ${limit} is spent: the run has cost ${totalCost}.` };
}

/**
 * Returns a stop if the model has no price, for a run with a cost budget. It also tests the fallback models and the
 * summary model, so that a missing price shows at the first step and not during an outage.
 */
export function missingPrice(run: OpenRun, asked: LanguageModel, limits: RunLimits): Stop | undefined {
  if (currentStandIn<ModelStandIn>()?.needsPrices(run) === false) return undefined;
  const models = [asked, ...(limits.fallbackModels ?? []), limits.contextWindow?.summaryModel];
  const model = models.find((each) => each && !priceIn(run.log, each.modelId));
  return model && cantBeKept({ reason: 'price', model: model.modelId });
}
