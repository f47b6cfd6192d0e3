import { openEnvelope } from './envelope.js';
import { isDataObject } from './exact-json.js';
import type { JsonValue } from './json-schema.js';
import { DEFAULT_LIMITS } from './limits.js';
import { parseNatively } from './native-parse.js';
import { Reading } from './reading.js';
import { toJsonValue } from './typed-values.js';

/**
 * The arguments text as a plain JSON object for the message history. The envelope is unwrapped, and a number whose
 * value a double would alter becomes a string. It never throws: malformed text or a non-object gives `{}`, because
 * providers refuse every later request whose history holds anything else.
 */
export function replayableInput(text: string): JsonValue {
  try {
    const native = parseNatively(text, DEFAULT_LIMITS);
    if (isDataObject(native)) return native as JsonValue;
    return toJsonValue(openEnvelope(text, 'arguments', new Reading(DEFAULT_LIMITS, false)));
  } catch {
    return {};
  }
}
