import { familyOf, type ModelIdentity } from './model-family.js';

/** The provider id of `scriptedModel`, which hands over its script's text untouched. */
export const SCRIPTED_PROVIDER = 'onrecord.scripted';

const verbatimProviders = /^(?:(?:openai|azure|deepseek)\.(?:chat|responses)|(?:groq|mistral)\.chat|xai\.responses)$/;

// These take any provider id, and other packages end theirs in `.chat` too, so only the class tells. A wrapper or
// a minifier hides it, which errs on the safe side: the model is asked to quote a doubtful number.
const verbatimClasses = /^_?OpenAI(?:CompatibleChat|Chat|Responses)LanguageModel\d*$/;

/**
 * Whether a call's arguments reach us as the model wrote them. False means that something on the way may have parsed
 * and printed them again, and rounded numbers in doing so. It is the answer for every provider not known to do better.
 */
export function passesTextThrough(model: ModelIdentity, streamed: boolean): boolean {
  if (model.provider === SCRIPTED_PROVIDER) return true;
  const family = familyOf(model);
  // Gemini's API holds arguments as doubles, so no package or gateway has the text.
  if (family === 'gemini') return false;
  // Anthropic's API sends text only in a stream, and a gateway that translates it may well parse it.
  if (family === 'anthropic') return streamed && model.provider.endsWith('anthropic.messages');
  return verbatimProviders.test(model.provider) || verbatimClasses.test(model.constructor?.name ?? '');
}
