import { ArgumentError } from '../argument-error.js';
import { type Limits, resolveLimits } from '../limits.js';
import { Problem } from '../readers/reading.js';
import type { ExactJson } from './exact-json.js';
import { JsonParser, type ParseOptions } from './json-parser.js';
import { LARGE_TEXT, scanJson } from './scan-json.js';
import { problemOf, sizeProblem } from './text-problems.js';

/**
 * Parses strict JSON like `JSON.parse`, but never loses a digit. A number whose spelling matters, such as `1.50` or
 * `9007199254740993`, becomes a `JsonNumber`. Arrays and objects remember their source text for `getStringArgument`, so
 * don't change them.
 * @param limits Overrides the default limits: 16 MiB of text, 128 levels of nesting and 1,000 digits in a number.
 * @throws ArgumentError for malformed text, a key that is repeated with different values, or input past a limit.
 */
export function parseJson(text: string, limits?: Partial<Limits>): ExactJson {
  if (typeof text !== 'string')
    throw new TypeError('parseJson() takes JSON text, as a string. If the value is already parsed, use it as it is.');
  const resolved = resolveLimits(limits);
  const value = sizeProblem(text, resolved) ?? parseExactly(text, resolved);
  if (value instanceof Problem) throw new ArgumentError([value.at('')]);
  return value;
}

/** The value of a complete text, or the first problem with it. */
export function parseExactly(text: string, limits: Limits, options: ParseOptions = {}): ExactJson | Problem {
  try {
    // If a large text exceeds a limit near its end, the scan finds that many times sooner than the parser would.
    if (text.length > LARGE_TEXT) scanJson(text, limits, options.depth);
    return new JsonParser(text, limits, options).document();
  } catch (thrown) {
    return problemOf(thrown);
  }
}
