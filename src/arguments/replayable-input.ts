import type { JsonValue } from '../values/json-value.js';
import { openEnvelope } from './json/envelope.js';
import { isDataObject } from './json/exact-json.js';
import { toJsonValue } from './json/exact-values.js';
import { parseNatively } from './json/native-parse.js';
import { DEFAULT_LIMITS } from './limits.js';
import { Reading } from './readers/reading.js';

/**
 * The arguments text as a plain JSON object for the message history. The envelope is unwrapped, and a number whose
 * value a double would alter becomes a string. It never throws: malformed text or a non-object gives `{}`, because
 * providers refuse every later request whose history holds anything else.
 */
export function replayableInput(text: string): JsonValue {
  return argumentsIn(text) ?? {};
}

/** The same, but undefined for malformed text or a non-object. */
export function argumentsIn(text: string): JsonValue | undefined {
  try {
    const native = parseNatively(text, DEFAULT_LIMITS);
    if (isDataObject(native)) return native as JsonValue;
    return toJsonValue(openEnvelope(text, 'arguments', new Reading(DEFAULT_LIMITS, false)));
  } catch {
    return undefined;
  }
}
