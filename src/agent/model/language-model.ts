import type { ProviderOptions } from '../../diagnostics/record/messages.js';

/**
 * A model from any AI SDK provider package, of specification v3 or v4. Only its outline is stated here,
 * so that a model fits whichever release of `@ai-sdk/provider` its package was built with.
 */
export interface LanguageModel {
  readonly specificationVersion: 'v3' | 'v4';
  readonly provider: string;
  readonly modelId: string;
  doGenerate(options: never): PromiseLike<unknown>;
  doStream(options: never): PromiseLike<unknown>;
}

/** What is passed on to the model with each request. */
export interface ModelSettings {
  readonly maxOutputTokens?: number;
  readonly temperature?: number;
  readonly topP?: number;
  readonly topK?: number;
  readonly presencePenalty?: number;
  readonly frequencyPenalty?: number;
  readonly stopSequences?: readonly string[];
  readonly seed?: number;
  readonly reasoning?: 'provider-default' | 'none' | 'minimal' | 'low' | 'medium' | 'high' | 'xhigh' | 'max';
  /** To force a call, set it for one step with `prepareStep`: a model that must always call a tool never answers. */
  readonly toolChoice?: 'auto' | 'none' | 'required' | { readonly toolName: string };
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly providerOptions?: ProviderOptions;
}

/** Lays settings over others. Headers, and each provider's options, are merged key by key. */
export function mergeSettings(
  base: ModelSettings | undefined,
  over: ModelSettings | undefined,
): ModelSettings | undefined {
  if (!base || !over) return base ?? over;
  const providerOptions = { ...base.providerOptions };
  for (const [provider, options] of Object.entries(over.providerOptions ?? {})) {
    providerOptions[provider] = { ...providerOptions[provider], ...options };
  }
  return { ...base, ...over, headers: { ...base.headers, ...over.headers }, providerOptions };
}

/** @throws TypeError unless it is a model that we can talk to. */
export function requireModel(model: LanguageModel, option = 'model'): void {
  const version: unknown = model?.specificationVersion;
  if ((version === 'v3' || version === 'v4') && typeof model.doGenerate === 'function') return;
  throw new TypeError(
    typeof version === 'string' && typeof model.doGenerate === 'function'
      ? `The model "${model.modelId}" follows the AI SDK's specification ${version}. Use a release of its package for v3 or v4.`
      : `\`${option}\` must be a model from an AI SDK provider package, such as openai('gpt-5') from @ai-sdk/openai.`,
  );
}
