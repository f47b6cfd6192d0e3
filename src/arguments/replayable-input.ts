import type { JsonValue } from '../values/json-value.js';
import { openEnvelope } from './json/envelope.js';
import { isDataObject } from './json/exact-json.js';
import { toJsonValue } from './json/exact-values.js';
import { parseNatively } from './json/native-parse.js';
import { DEFAULT_LIMITS } from './limits.js';
import { Reading } from './readers/reading.js';

/**
 * Converts a call's argument text to a plain JSON object for the messages. The outer wrapping is removed, and a number
 * that a double would change becomes a string. It never throws. Malformed text or a non-object gives `{}`, because
 * providers reject every later request if the messages hold anything but an object.
 */
export function replayableInput(text: string): JsonValue {
  return argumentsIn(text) ?? {};
}

/** Like `replayableInput`, but returns undefined for malformed text or a non-object. */
export function argumentsIn(text: string): JsonValue | undefined {
  try {
    const native = parseNatively(text, DEFAULT_LIMITS);
    if (isDataObject(native)) return native as JsonValue;
    return toJsonValue(openEnvelope(text, 'arguments', new Reading(DEFAULT_LIMITS, false)));
  } catch {
    return undefined;
  }
}
