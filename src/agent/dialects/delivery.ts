import { familyOf, type ModelIdentity } from './model-family.js';

/** The provider id of `scriptedModel`, which makes no HTTP request and delivers its script's text unchanged. */
export const SCRIPTED_PROVIDER = 'onrecord.scripted';

/**
 * Whether arguments in a provider's response can be the model's own text. The model's name can't prove that they are.
 * It can only show that they were parsed and printed again on the way.
 * @param format The API format of the response.
 */
export function canBeOwnText(model: ModelIdentity, format: string | undefined): boolean {
  const family = familyOf(model);
  // Gemini's API holds arguments as doubles. Anthropic's has text in a stream, which a translating gateway may parse.
  return family !== 'gemini' && (family !== 'anthropic' || format === 'anthropic');
}
