import type { RunLog } from '../../diagnostics/record/run-log.js';
import type { LanguageModel } from '../model/language-model.js';
import type { Step } from './requests.js';
import type { StepContext } from './steps.js';

/** Which fallback gave the last reply, counted from 1, if it stood in for this very model. Otherwise 0. */
function standingIn({ completions, state }: RunLog, { provider, modelId }: LanguageModel): number {
  const last = completions.findLast(({ value }) => value.succeeded)?.value;
  if (!last?.fallback || last.agentName !== state.activeAgent) return 0;
  const failed = completions.findLast(({ value }) => !value.fallback && value.sequence < last.sequence)?.value;
  return failed?.provider === provider && failed.model === modelId ? last.fallback : 0;
}

const makerOf = ({ provider }: LanguageModel): string | undefined => provider.split('.')[0];

/**
 * A step on the model whose turn it is. That is the one that answered last, and after each that is given up on the next
 * in the list, and then the first again.
 */
export function onModel({ run, limits }: StepContext, step: Step, fallbacks: number): Step {
  const models = limits.fallbackModels;
  const fallback = models?.length ? (standingIn(run.log, step.model) + fallbacks) % (models.length + 1) : 0;
  const model = models?.[fallback - 1];
  if (!model) return step;
  // A header can hold a key, which another provider must not get.
  const settings =
    makerOf(model) === makerOf(step.model) ? step.settings : step.settings && { ...step.settings, headers: undefined };
  return { ...step, model, settings, fallback };
}
