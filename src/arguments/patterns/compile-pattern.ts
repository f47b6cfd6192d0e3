import { loadRe2 } from '../load-on-use.cjs';
import { translatePattern, withUnitsApart } from './translate-pattern.js';

/** Whether a pattern matches anywhere in a text. */
export type Matches = (text: string) => boolean;

/** Compiles a pattern in Unicode mode, or without it if the pattern needs the older syntax. Throws a SyntaxError. */
export function nativePattern(pattern: string): RegExp {
  try {
    return new RegExp(pattern, 'u');
  } catch {
    return new RegExp(pattern);
  }
}

/**
 * Makes a matcher for a JSON Schema pattern. It gives the same answers as JavaScript, in time that is linear in the
 * text. A pattern that re2js can't handle falls back to `RegExp`. re2js compiles the pattern on first use.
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
 * Makes a linear-time matcher for a valid pattern, for texts of up to `longest` characters. Returns undefined if the
 * pattern has a lookaround or a back-reference, or is too large.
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
