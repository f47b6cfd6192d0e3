import type { RunLog } from '../../diagnostics/record/run-log.js';
import type { CompletionWarning } from '../../diagnostics/record/types.js';
import { shorten } from '../../values/shorten.js';
import type { Reply } from '../loop.js';
import { type Fault, wasTurnedDown } from '../model/faults.js';
import type { LanguageModel } from '../model/language-model.js';
import { fieldsOf } from '../model/wire.js';
import type { Step } from './requests.js';
import type { StepContext } from './steps.js';

/** Which fallback gave the last reply, counted from 1, if it stood in for this very model. Otherwise 0. */
function standingIn({ completions, state }: RunLog, { provider, modelId }: LanguageModel): number {
  const last = completions.findLast(({ value }) => value.succeeded)?.value;
  if (!last?.fallback || last.agentName !== state.activeAgent) return 0;
  const failed = completions.findLast(({ value }) => !value.fallback && value.sequence < last.sequence)?.value;
  return failed?.provider === provider && failed.model === modelId ? last.fallback : 0;
}

/**
 * The server that a model's package talks to. A provider's name does not tell: OpenAI's package has one name for every
 * host. Packages don't promise to show it, and a wrapped model does not, so it can be unknown.
 */
function originOf(model: LanguageModel): string | undefined {
  const { baseURL, baseUrl, url } = fieldsOf(fieldsOf(model).config);
  const address = baseURL ?? baseUrl ?? url;
  try {
    return new URL(typeof address === 'function' ? address({ path: '/', modelId: model.modelId }) : address).origin;
  } catch {
    return undefined;
  }
}

const NO_HEADERS: CompletionWarning = {
  type: 'compatibility',
  feature: 'headers',
  message:
    "The settings' headers were not sent, since this fallback may be on another server. Give them to its provider package.",
};

/**
 * A step on the model whose turn it is. That is the one that answered last, and after each that is given up on the next
 * in the list, and then the first again.
 */
export function onModel({ run, limits }: StepContext, step: Step, fallbacks: number): Step {
  const models = limits.fallbackModels;
  const fallback = models?.length ? (standingIn(run.log, step.model) + fallbacks) % (models.length + 1) : 0;
  const model = models?.[fallback - 1];
  if (!model) return step;
  const { settings } = step;
  const hasHeaders = Object.values(settings?.headers ?? {}).some((value) => value !== undefined);
  const origin = hasHeaders ? originOf(model) : undefined;
  if (!hasHeaders || (origin && origin === originOf(step.model))) return { ...step, model, fallback };
  // A header can hold a key, which another server must not get.
  return { ...step, model, fallback, settings: { ...settings, headers: undefined }, warning: NO_HEADERS };
}

/** Why each model failed at the reply that is due: the error of its last attempt, in the order that they were asked. */
function reasonsIn({ completions }: RunLog): string[] {
  const failed = completions.slice(completions.findLastIndex(({ value }) => value.succeeded) + 1);
  const lastAttempts = new Map(failed.map(({ value }) => [value.fallback, value]));
  return [...lastAttempts.values()].map(({ model, provider, error, errorMessage }) => {
    const status = wasTurnedDown(error) ? `HTTP ${fieldsOf(error).statusCode}: ` : '';
    return `${model} (${provider}): ${status}${shorten(errorMessage ?? '', 1000)}`;
  });
}

/** What the loop is told of a failed attempt. When no model is left to try, the message says why each one failed. */
export function replyTo(
  { mended, final, ...fault }: Omit<Fault, 'error'>,
  { run, limits }: StepContext,
  fallbacks: number,
): Reply {
  if (mended) return { type: 'again' };
  const count = limits.fallbackModels?.length ?? 0;
  if (count === 0 || final || fault.reason === 'aborted') return { type: 'error', ...fault };
  if (fallbacks < count) return { type: 'error', ...fault, canFallBack: true };
  return { type: 'error', ...fault, message: ['Every model failed.', ...reasonsIn(run.log)].join('\n') };
}
