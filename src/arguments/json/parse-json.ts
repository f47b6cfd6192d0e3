import { ArgumentError } from '../argument-error.js';
import { type Limits, resolveLimits } from '../limits.js';
import { Problem } from '../readers/reading.js';
import type { ExactJson } from './exact-json.js';
import { JsonParser, type ParseOptions } from './json-parser.js';
import { LARGE_TEXT, scanJson } from './scan-json.js';
import { problemOf, sizeProblem } from './text-problems.js';

/**
 * Parses strict JSON and loses nothing. A number whose spelling matters becomes a `JsonNumber`, and arrays and objects
 * remember their source text for `getStringArgument`; all else is as from `JSON.parse`.
 * Throws `ArgumentError` for malformed text, for a key that comes twice with different values, and past a limit.
 */
export function parseJson(text: string, limits?: Partial<Limits>): ExactJson {
  if (typeof text !== 'string') throw new TypeError('parseJson() takes the JSON text, as a string.');
  const resolved = resolveLimits(limits);
  const value = sizeProblem(text, resolved) ?? parseExactly(text, resolved);
  if (value instanceof Problem) throw new ArgumentError([value.at('')]);
  return value;
}

/** The value of a complete text, or the first problem with it. */
export function parseExactly(text: string, limits: Limits, options: ParseOptions = {}): ExactJson | Problem {
  try {
    // The scan finds a limit that is passed late in a large text many times sooner than building up to it would.
    if (text.length > LARGE_TEXT) scanJson(text, limits, options.depth);
    return new JsonParser(text, limits, options).document();
  } catch (thrown) {
    return problemOf(thrown);
  }
}
