import type { RunLog } from '../../diagnostics/record/run-log.js';
import type { CompletionWarning } from '../../diagnostics/record/types.js';
import { shorten } from '../../values/shorten.js';
import type { Reply } from '../loop.js';
import { type Fault, wasTurnedDown } from '../model/faults.js';
import type { LanguageModel } from '../model/language-model.js';
import { fieldsOf } from '../model/wire.js';
import type { Step } from './requests.js';
import type { StepContext } from './steps.js';

/** Returns the number, from 1, of the fallback that gave the last reply in place of this model. Otherwise returns 0. */
function standingIn({ completions, state }: RunLog, { provider, modelId }: LanguageModel): number {
  const last = completions.findLast(({ value }) => value.succeeded)?.value;
  if (!last?.fallback || last.agentName !== state.activeAgent) return 0;
  const failed = completions.findLast(({ value }) => !value.fallback && value.sequence < last.sequence)?.value;
  return failed?.provider === provider && failed.model === modelId ? last.fallback : 0;
}

/**
 * Returns the origin of a model's server. The provider's name is not enough, because OpenAI's package uses one name for
 * every host. Returns undefined if the package does not expose its URL, or the model is wrapped.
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
 * Returns the step with the model to ask next. The first attempt goes to the model that answered last. Each failed
 * model moves on to the next in the list, and after the last fallback comes the step's own model.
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

/** Returns each model's last error since the last successful reply, in the order that the models were asked. */
function reasonsIn({ completions }: RunLog): string[] {
  const failed = completions.slice(completions.findLastIndex(({ value }) => value.succeeded) + 1);
  const lastAttempts = new Map(failed.map(({ value }) => [value.fallback, value]));
  return [...lastAttempts.values()].map(({ model, provider, error, errorMessage }) => {
    const status = wasTurnedDown(error) ? `HTTP ${fieldsOf(error).statusCode}: ` : '';
    return `${model} (${provider}): ${status}${shorten(errorMessage ?? '', 1000)}`;
  });
}

/** Turns a failed attempt into a `Reply`. If no model is left to try, the message says why each model failed. */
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
