/** The fields that decide a model's dialect. Every AI SDK language model has them. */
export interface ModelIdentity {
  readonly provider: string;
  readonly modelId: string;
}

/** Whose API validates the request in the end, whichever host or gateway stands in front of it. */
export type ModelFamily = 'openai' | 'anthropic' | 'gemini' | 'other';

type Signs = readonly (readonly [ModelFamily, RegExp])[];

const byModelId: Signs = [
  ['anthropic', /claude|anthropic/i],
  ['gemini', /gemini/i],
  ['openai', /(?:^|[/:.])(?:(?:chat)?gpt-(?!oss)|o\d(?:-|$)|codex)/i],
];

// Anthropic comes first: on Vertex its provider id names both companies.
const byProvider: Signs = [
  ['anthropic', /anthropic|\.messages$/i],
  ['gemini', /google|gemini|vertex/i],
  ['openai', /^(?:openai|azure)(?:\.chat|\.responses)?$/i],
];

/** Finds the family from the model id, since a gateway serves every family. For an alias, it uses the provider id. */
export function familyOf({ provider, modelId }: ModelIdentity): ModelFamily {
  const match = byModelId.find(([, sign]) => sign.test(modelId)) ?? byProvider.find(([, sign]) => sign.test(provider));
  return match?.[0] ?? 'other';
}

/** Whether Mistral's rules on call ids and the order of messages apply. Its tokenizer enforces them on any host. */
export function isMistral({ provider, modelId }: ModelIdentity): boolean {
  return /^mistral/i.test(provider) || /(?:mi[sx]|codes|devs|magis|minis|pix)tral/i.test(modelId);
}

/** Whether the model uses OpenAI's chat completions API, or a compatible one. */
export function isChatApi({ provider }: ModelIdentity): boolean {
  return /^(?:openrouter|azure\.deepseek)$|^(?!google\.(?:vertex|generative-ai)).*\.chat$/.test(provider);
}
