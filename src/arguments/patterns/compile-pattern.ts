import { loadRe2 } from './load-re2.cjs';
import { translatePattern, withUnitsApart } from './translate-pattern.js';

/** Whether a pattern matches anywhere in a text. */
export type Matches = (text: string) => boolean;

/** A pattern as JavaScript reads it: in Unicode mode, unless only the older syntax does. Throws a SyntaxError. */
export function nativePattern(pattern: string): RegExp {
  try {
    return new RegExp(pattern, 'u');
  } catch {
    return new RegExp(pattern);
  }
}

/**
 * The test of a JSON Schema pattern. It answers as JavaScript would, in time that is linear in the text. A pattern that
 * the linear engine can't hold is matched natively. The work of compiling waits for the first text.
 */
export function compilePattern(pattern: string): Matches {
  const native = nativePattern(pattern);
  // A count such as {1,262144} takes seconds to compile, and matters only to a text that is longer.
  const counts = [...pattern.matchAll(/,(\d+)\}/g)].map(([, count]) => Number(count)).sort((a, b) => a - b);
  const tests = new Map<number, Matches>();
  return (text) => {
    const longest = counts.find((count) => count >= text.length) ?? Number.POSITIVE_INFINITY;
    const matches = tests.get(longest) ?? linearTest(pattern, native.unicode, longest) ?? native.test.bind(native);
    tests.set(longest, matches);
    return matches(text);
  };
}

/**
 * The linear test of a valid pattern, for texts up to the length `longest`. Undefined if it has a lookaround or a
 * back-reference, or is too large.
 */
export function linearTest(pattern: string, unicode: boolean, longest = Number.POSITIVE_INFINITY): Matches | undefined {
  const translated = translatePattern(pattern, unicode, longest);
  if (translated === undefined) return undefined;
  const engine = loadRe2();
  try {
    const compiled = engine.compile(translated);
    return (text) => compiled.test(unicode ? text : withUnitsApart(text));
  } catch {
    return undefined;
  }
}
