import type { ProviderOptions } from '../../diagnostics/record/messages.js';

/**
 * A model from any AI SDK provider package that implements specification v3 or v4, such as `openai('gpt-5')`. The type
 * is loose on purpose, so that it fits any release of `@ai-sdk/provider`.
 */
export interface LanguageModel {
  /** The version of the AI SDK's model interface that the model implements. */
  readonly specificationVersion: 'v3' | 'v4';
  /** The provider's id, such as `openai.responses`. */
  readonly provider: string;
  /** The model's id, such as `gpt-5`. Use it as the key in `prices`. */
  readonly modelId: string;
  /** Sends a request, and resolves to the whole reply. `agent.run` calls it. */
  doGenerate(options: never): PromiseLike<unknown>;
  /** Sends a request, and resolves to a stream of the reply. `agent.stream` calls it. */
  doStream(options: never): PromiseLike<unknown>;
}

/** Settings that are passed to the model with each request. If you omit one, the provider's default applies. */
export interface ModelSettings {
  /** The most tokens in one reply. A reply that reaches the limit has the finish reason `length`. */
  readonly maxOutputTokens?: number;
  /** How random the reply is. The range depends on the provider. */
  readonly temperature?: number;
  /** Nucleus sampling: the model chooses among the likeliest tokens whose probabilities add up to this. */
  readonly topP?: number;
  /** The model chooses among this many of the likeliest tokens. */
  readonly topK?: number;
  /** Penalises tokens that have already appeared. */
  readonly presencePenalty?: number;
  /** Penalises tokens by how often they have already appeared. */
  readonly frequencyPenalty?: number;
  /** Strings that end the reply when the model writes one. */
  readonly stopSequences?: readonly string[];
  /** The random seed, for providers that support repeatable sampling. */
  readonly seed?: number;
  /** How much the model reasons before it replies. It needs a provider package of specification v4. */
  readonly reasoning?: 'provider-default' | 'none' | 'minimal' | 'low' | 'medium' | 'high' | 'xhigh' | 'max';
  /**
   * Whether the model may, must or must not call a tool. Defaults to `'auto'`. To force a call, set it for one step
   * with `prepareStep`: a model that must always call a tool never answers.
   */
  readonly toolChoice?: 'auto' | 'none' | 'required' | { readonly toolName: string };
  /** Extra HTTP headers. A fallback model gets them only if it is known to use the same server. */
  readonly headers?: Readonly<Record<string, string | undefined>>;
  /** Options for one provider, under its name. For example: `{ openai: { store: false } }`. */
  readonly providerOptions?: ProviderOptions;
}

/** Returns `base`, overridden by `over`. Headers, and each provider's options, are merged key by key. */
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

/** @throws TypeError unless the value is a model of specification v3 or v4. */
export function requireModel(model: LanguageModel, option = 'model'): void {
  const version: unknown = model?.specificationVersion;
  if ((version === 'v3' || version === 'v4') && typeof model.doGenerate === 'function') return;
  throw new TypeError(
    typeof version === 'string' && typeof model.doGenerate === 'function'
      ? `The model "${model.modelId}" follows the AI SDK's specification ${version}. Install a release of its provider package that follows v3 or v4.`
      : `\`${option}\` must be a model from an AI SDK provider package, such as openai('gpt-5') from @ai-sdk/openai.`,
  );
}
