import { type PriceTable, withPrices } from '../../diagnostics/live/prices.js';
import { whyNoAmount } from '../../values/amounts.js';
import { checkKeys, type Keys, requireCount, requirePositive } from '../../values/check-options.js';
import type { Blueprint } from '../blueprint.js';
import type { LoopLimits } from '../loop.js';
import { requireModel } from '../model/language-model.js';
import type { RunSettings, StopCondition, StreamOptions } from '../options.js';
import { stopConditionsIn } from './stop-when.js';

type Optional = 'budget' | 'toolTimeoutMs' | 'modelTimeoutMs' | 'maxResultChars' | 'contextWindow' | 'fallbackModels';

/** A run's limits, with the defaults filled in. */
export interface RunLimits extends LoopLimits, Pick<RunSettings, Optional> {
  readonly prices?: PriceTable | undefined;
  readonly stopWhen?: readonly StopCondition[] | undefined;
  readonly maxDepth: number;
  readonly maxRepeatedRefusals: number;
  readonly maxHandoffs: number;
}

/** The limits that apply unless the agent or the run overrides them. */
export const DEFAULT_LIMITS: RunLimits = {
  maxSteps: 25,
  maxDepth: 5,
  maxRepeatedRefusals: 5,
  maxHandoffs: 5,
  maxRetries: 2,
  retryDelayMs: 1000,
  maxAnswerRetries: 2,
  toolConcurrency: 1,
};

/** The options that both an agent and a run take. */
export const SETTING_KEYS: Keys<RunSettings> = {
  settings: 1,
  maxSteps: 1,
  stopWhen: 1,
  budget: 1,
  prices: 1,
  maxDepth: 1,
  toolConcurrency: 1,
  toolTimeoutMs: 1,
  modelTimeoutMs: 1,
  maxRetries: 1,
  retryDelayMs: 1,
  maxAnswerRetries: 1,
  fallbackModels: 1,
  maxResultChars: 1,
  contextWindow: 1,
  maxRepeatedRefusals: 1,
  maxHandoffs: 1,
  approve: 1,
  onEvent: 1,
};

/** The options of a run. `run` also accepts the options of `stream`. */
export const RUN_KEYS: Keys<StreamOptions> = {
  ...SETTING_KEYS,
  signal: 1,
  context: 1,
  metadata: 1,
  history: 1,
  approvals: 1,
  onLeave: 1,
};

/**
 * Returns `base`, overridden by `settings`.
 * @throws RangeError for an invalid value, such as NaN, which would otherwise turn its limit off.
 */
export function withSettings(base: RunLimits, settings: RunSettings<never>): RunLimits {
  const limits: RunLimits = {
    maxSteps: settings.maxSteps ?? base.maxSteps,
    stopWhen: settings.stopWhen === undefined ? base.stopWhen : stopConditionsIn(settings.stopWhen),
    maxDepth: settings.maxDepth ?? base.maxDepth,
    maxRetries: settings.maxRetries ?? base.maxRetries,
    retryDelayMs: settings.retryDelayMs ?? base.retryDelayMs,
    maxAnswerRetries: settings.maxAnswerRetries ?? base.maxAnswerRetries,
    toolConcurrency: settings.toolConcurrency ?? base.toolConcurrency,
    toolTimeoutMs: settings.toolTimeoutMs ?? base.toolTimeoutMs,
    modelTimeoutMs: settings.modelTimeoutMs ?? base.modelTimeoutMs,
    maxRepeatedRefusals: settings.maxRepeatedRefusals ?? base.maxRepeatedRefusals,
    maxHandoffs: settings.maxHandoffs ?? base.maxHandoffs,
    maxResultChars: settings.maxResultChars ?? base.maxResultChars,
    contextWindow: settings.contextWindow ?? base.contextWindow,
    fallbackModels: settings.fallbackModels ?? base.fallbackModels,
    prices: withPrices(base.prices, settings.prices),
    budget:
      (settings.budget && {
        tokens: settings.budget.tokens ?? base.budget?.tokens,
        toolCalls: settings.budget.toolCalls ?? base.budget?.toolCalls,
        cost: settings.budget.cost ?? base.budget?.cost,
      }) ||
      base.budget,
  };
  requireCount('maxSteps', limits.maxSteps, 1);
  requireCount('maxDepth', limits.maxDepth, 0);
  requireCount('maxRetries', limits.maxRetries, 0);
  requireCount('retryDelayMs', limits.retryDelayMs, 0);
  requireCount('maxAnswerRetries', limits.maxAnswerRetries, 0);
  requireCount('toolConcurrency', limits.toolConcurrency, 1);
  requirePositive('toolTimeoutMs', limits.toolTimeoutMs);
  requirePositive('modelTimeoutMs', limits.modelTimeoutMs);
  requireCount('budget.tokens', limits.budget?.tokens, 0);
  requireCount('budget.toolCalls', limits.budget?.toolCalls, 0);
  checkKeys('A budget', settings.budget, { tokens: 1, toolCalls: 1, cost: 1 }, 'budget');
  const mistake = limits.budget?.cost !== undefined && whyNoAmount('budget.cost', limits.budget.cost);
  if (mistake) throw new RangeError(mistake);
  requireCount('maxRepeatedRefusals', limits.maxRepeatedRefusals, 2);
  requireCount('maxHandoffs', limits.maxHandoffs, 0);
  requireCount('maxResultChars', limits.maxResultChars, 1);
  if (settings.contextWindow !== undefined) requireWindow(settings.contextWindow);
  if (settings.fallbackModels !== undefined) requireModels(settings.fallbackModels);
  return limits;
}

/**
 * Returns an agent's limits for one run.
 * @throws TypeError or RangeError for an invalid setting, or for `stopWhen` combined with an `output` schema.
 */
export function limitsFor(
  { limits: base, output }: Pick<Blueprint, 'limits' | 'output'>,
  settings: RunSettings<never>,
): RunLimits {
  const limits = withSettings(base, settings);
  if (!output || !limits.stopWhen?.length) return limits;
  throw new TypeError(
    "stopWhen ends a run without an answer, so it can't go with an `output` schema. Either remove `output` and read the result from the record, or remove stopWhen and make the model answer: return { settings: { toolChoice: 'none' } } from prepareStep.",
  );
}

function requireWindow(window: NonNullable<RunSettings['contextWindow']>): void {
  checkKeys('contextWindow', Object(window) as typeof window, { tokens: 1, summaryModel: 1 }, 'strict');
  if (!(Number.isInteger(window?.tokens) && window.tokens > 0))
    throw new RangeError('contextWindow needs `tokens`, a whole number above 0. For example: { tokens: 100_000 }.');
  if (window.summaryModel !== undefined) requireModel(window.summaryModel, 'summaryModel');
}

function requireModels(models: NonNullable<RunSettings['fallbackModels']>): void {
  if (!Array.isArray(models))
    throw new TypeError("fallbackModels must be an array of models, such as [openai('gpt-5')].");
  for (const [index, model] of models.entries()) requireModel(model, `fallbackModels[${index}]`);
}
