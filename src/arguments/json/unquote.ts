import { Problem, type Reading, Words } from '../readers/reading.js';
import { withoutEndTokens } from './end-tokens.js';
import type { ExactJson } from './exact-json.js';
import { LooseParser } from './loose-parser.js';
import { parseExactly } from './parse-json.js';
import { problemOf, sizeProblem } from './text-problems.js';

/** How many layers of quotes a value may have. Each layer doubles the backslashes, so more means a runaway model. */
export const MAX_QUOTINGS = 4;

/** The problem with a value that has more than `MAX_QUOTINGS` layers of quotes. */
export function quotingProblem(): Problem {
  return new Problem('limit', 'plain JSON', new Words(`a value quoted more than ${MAX_QUOTINGS} times over`));
}

/** Whether the text opens with more layers of quotes than `allowed`. It looks at the first few characters only. */
export function opensWithQuotings(text: string, allowed: number): boolean {
  let opening = '';
  for (let layer = 0; layer <= allowed; layer++) opening += `${'\\'.repeat(2 ** layer - 1)}"`;
  return text.startsWith(opening);
}

/**
 * Parses strict JSON. If that fails, it tries `LooseParser` on an array or object, and notes each slip. If both fail,
 * it returns the strict parser's problem, unless the loose parser hit a limit.
 */
export function parseLiteral(text: string, reading: Reading, quoted: boolean): ExactJson | Problem {
  const { limits, depth } = reading;
  const json = parseExactly(text, limits, { quoted, depth });
  if (!(json instanceof Problem) || json.code === 'limit' || !/^\s*[[{(]/.test(text)) return json;
  try {
    const parser = new LooseParser(text, limits, { quoted, depth });
    const value = parser.document();
    for (const slip of parser.slips) reading.coerce(slip);
    return value;
  } catch (thrown) {
    const problem = problemOf(thrown);
    return problem.code === 'limit' ? problem : json;
  }
}

/**
 * Returns the array or object that is written inside a string, and notes the unwrapping. Returns a problem if the text
 * starts like an array or object but is malformed, and undefined for any other text.
 */
export function unquote(raw: string, due: 'array' | 'object', reading: Reading): ExactJson | Problem | undefined {
  let text = raw.trim();
  if (!/^["[{(]/.test(text)) return undefined;
  // Only an already parsed input can hold a string this long.
  const tooLarge = text.length > reading.limits.maxBytes && sizeProblem(text, reading.limits);
  if (tooLarge) return tooLarge;
  for (let quotings = 1; text[0] === '"'; quotings++) {
    if (quotings === MAX_QUOTINGS || opensWithQuotings(text, MAX_QUOTINGS - quotings)) return quotingProblem();
    const inner = parseExactly(text, reading.limits);
    if (typeof inner !== 'string') return undefined;
    text = inner.trim();
  }
  if (!(due === 'object' ? text[0] === '{' : text[0] === '[' || text[0] === '(')) return undefined;
  const mark = reading.notes.length;
  const literal = withoutEndTokens(text);
  const value = parseLiteral(literal, reading, true);
  if (value instanceof Problem) return text[0] === '(' ? undefined : value;
  if (literal !== text) reading.coerce('end_token');
  if (!reading.notes.includes('python_literal', mark)) reading.coerce('quoted_json');
  return value;
}
