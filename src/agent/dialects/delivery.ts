import { familyOf, type ModelIdentity } from './model-family.js';

/** The provider id of `scriptedModel`, which has no wire, and hands over its script's text untouched. */
export const SCRIPTED_PROVIDER = 'onrecord.scripted';

/**
 * Whether text in a provider's response can be the model's own. A name is never evidence that it is, but it can show
 * that it is not: something has then parsed the arguments and printed them again before they were sent.
 * @param format The API that the response came in.
 */
export function canBeOwnText(model: ModelIdentity, format: string | undefined): boolean {
  const family = familyOf(model);
  // Gemini's API holds arguments as doubles. Anthropic's has text in a stream, which a translating gateway may parse.
  return family !== 'gemini' && (family !== 'anthropic' || format === 'anthropic');
}
