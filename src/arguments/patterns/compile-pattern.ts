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
  let matches: Matches | undefined;
  return (text) => {
    matches ??= linearTest(pattern, native.unicode) ?? ((each) => native.test(each));
    return matches(text);
  };
}

/** The linear test of a valid pattern. Undefined if it has a lookaround or a back-reference, or is too large. */
export function linearTest(pattern: string, unicode: boolean): Matches | undefined {
  const translated = translatePattern(pattern, unicode);
  if (translated === undefined) return undefined;
  const engine = loadRe2();
  try {
    const compiled = engine.compile(translated);
    return (text) => compiled.test(unicode ? text : withUnitsApart(text));
  } catch {
    return undefined;
  }
}
