import { isTooLarge, type Limits } from '../limits.js';
import { Problem, Words } from '../readers/reading.js';
import { JsonNumber } from './exact-json.js';

/**
 * Converts an exception to a `Problem`. A RangeError means that a raised `maxDepth` let the stack overflow. Any other
 * error is rethrown.
 */
export function problemOf(thrown: unknown): Problem {
  if (thrown instanceof Problem) return thrown;
  if (!(thrown instanceof RangeError)) throw thrown;
  return new Problem('limit', 'a smaller or less deeply nested value', new Words('more than can be read'));
}

/** The problem with a text that is too large, if it is. */
export function sizeProblem(text: string, limits: Limits): Problem | undefined {
  if (!isTooLarge(text, limits)) return undefined;
  return new Problem('limit', `at most ${limits.maxBytes} bytes of text`, new Words(`${text.length} characters`));
}

/** The problem with a value that nests too deep. */
export function depthProblem(limits: Limits): Problem {
  return new Problem('limit', `at most ${limits.maxDepth} levels of nesting`, new Words('more'));
}

/** The problem with a number that is too long or too large to be read. */
export function digitsProblem(text: string, limits: Limits): Problem {
  const expected = `a number whose digits and exponent are each at most ${limits.maxDigits}`;
  return new Problem('limit', expected, new JsonNumber(text));
}

/** The problem with `{}` before another object, when either could be the arguments. */
export function twoObjectsProblem(): Problem {
  return new Problem('syntax', 'one JSON object', new Words('{} and then another object'));
}

/** The problem with text that ends before its value does. */
export function cutOffProblem(text: string): Problem {
  const received = text.trim() === '' ? 'nothing' : `text that is cut off after ${JSON.stringify(text.slice(-30))}`;
  return new Problem('syntax', 'complete JSON', new Words(received), 'Send it again in full, shorter if need be.');
}
