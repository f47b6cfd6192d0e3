import type { Limits } from '../limits.js';
import { Problem, type Reading } from '../readers/reading.js';
import { withoutEndTokens } from './end-tokens.js';
import { isContainer, isDataObject, JsonNumber, mapParts, Source } from './exact-json.js';
import { cutOffProblem, depthProblem, sizeProblem } from './text-problems.js';
import { MAX_QUOTINGS, opensWithQuotings, parseLiteral, quotingProblem } from './unquote.js';

/** What the whole input is: a call's named arguments, or one value of any type. */
export type Root = 'arguments' | 'value';

/** Some streams open a call with `{}` as a placeholder, and then send its arguments. */
const EMPTY_OBJECT_PREFIX = /^\{\s*\}\s*(?=\{)/;

/**
 * Parses the whole input, and removes its outer wrapping, such as a code fence or extra quotes. `raw` is text or a
 * parsed value. Throws a `Problem`.
 */
export function openEnvelope(raw: unknown, root: Root, reading: Reading, cutOff = false): unknown {
  let value = typeof raw === 'string' ? openText(raw, root, reading, false) : adopt(raw, reading.limits);
  if (root === 'value') {
    // A number that was cut off still parses, so it can't be trusted.
    const isNumber = typeof value === 'number' || value instanceof JsonNumber;
    if (cutOff && isNumber && typeof raw === 'string') throw cutOffProblem(raw);
    return value;
  }
  for (let quotings = 0; typeof value === 'string' && /^\s*(["{`]|null\s*$|$)/.test(value); quotings++) {
    if (quotings === MAX_QUOTINGS) throw quotingProblem();
    reading.coerce('quoted_json');
    value = openText(value, root, reading, true);
  }
  if (value === undefined || value === null) {
    if (cutOff) throw cutOffProblem('');
    reading.coerce('no_arguments');
    return {};
  }
  if (!isDataObject(value)) throw new Problem('type', 'a JSON object with the arguments by name', value);
  return value;
}

function openText(raw: string, root: Root, reading: Reading, quoted: boolean): unknown {
  const tooLarge = sizeProblem(raw, reading.limits);
  if (tooLarge) throw tooLarge;
  if (raw[0] === '\ufeff') reading.coerce('byte_order_mark');
  const whole = raw.trim();
  let text = withoutEndTokens(whole);
  if (text !== whole) reading.coerce('end_token');
  if (text.length >= 6 && text.startsWith('```') && text.endsWith('```')) {
    reading.coerce('code_fence');
    // The first word names the language, unless it is all there is.
    text = text
      .slice(3, -3)
      .trimEnd()
      .replace(/^[a-z][\w-]{0,19}(?=[\s[{"])/i, '')
      .trim();
  }
  if (text === '') return undefined;
  const prefix = EMPTY_OBJECT_PREFIX.exec(text)?.[0];
  if (prefix !== undefined) {
    reading.coerce('empty_object_prefix');
    text = text.slice(prefix.length);
  }
  if (root === 'arguments' && text[0] === '"' && opensWithQuotings(text, MAX_QUOTINGS)) throw quotingProblem();
  const value = parseLiteral(text, reading, quoted);
  if (value instanceof Problem) throw value;
  return value;
}

/**
 * Copies a parsed value into the form that our parser gives: plain arrays and objects, with no undefined properties.
 * Typed values are kept as they are. Throws a `Problem` past the depth limit, which also catches a cycle.
 */
export function adopt(value: unknown, limits: Limits, depth = 0): unknown {
  if (typeof value !== 'object' || value === null || !(isContainer(value) || holdsOnlyData(value))) return value;
  if (depth >= limits.maxDepth) throw depthProblem(limits);
  const copy = mapParts(value, (part) => adopt(part, limits, depth + 1));
  const source = Source.of(value);
  return source === undefined ? copy : Source.attach(copy, source);
}

/**
 * True for an object with no prototype, a plain object from another realm, or an instance with no custom `toString`.
 */
function holdsOnlyData(value: object): boolean {
  if (Symbol.toStringTag in value) return false;
  const prototype: object | null = Object.getPrototypeOf(value);
  return !prototype || !Object.getPrototypeOf(prototype) || prototype.toString === Object.prototype.toString;
}
