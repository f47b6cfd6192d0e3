import { digest } from './digest.js';
import { familyOf, isMistral, type ModelIdentity } from './model-family.js';

function acceptedIds(model: ModelIdentity): RegExp {
  if (isMistral(model)) return /^[a-z\d]{9}$/i;
  const family = familyOf(model);
  if (family === 'anthropic') return /^[\w-]{1,64}$/;
  if (model.provider === 'amazon-bedrock') return /^[\w.:-]{1,64}$/;
  if (family === 'openai') return model.provider.endsWith('.chat') ? /^.{1,40}$/s : /^.{1,64}$/s;
  // Some hosts read their own ids again, for the call's index or a signature, so these are left alone.
  return /./s;
}

/**
 * Gives each call id in a form that the model's provider accepts, since a conversation may have begun with another.
 * An acceptable id stays; any other always becomes the same nine letters and digits.
 */
export function callIdsFor(model: ModelIdentity): (id: string) => string {
  const accepted = acceptedIds(model);
  return (id) => (accepted.test(id) ? id : digest(id, 9));
}
