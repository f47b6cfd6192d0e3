import { Decimal } from '../values/decimal.js';
import { tokensIn } from '../values/json-tokens.js';
import { toPlainJson } from '../values/plain-json.js';
import { kindOf } from '../values/value-kind.js';

// A value stands alone unless a letter or digit touches it, directly or across a joining mark as in A-17 or 1,250.
const JOINS_BEFORE = /(?:[\p{L}\p{N}_]|[\p{L}\p{N}][-.@/]|\d[,:])$/u;
const JOINS_AFTER = /^(?:[\p{L}\p{N}_]|[-.@/][\p{L}\p{N}]|[,:]\d)/u;
const NUMBER = /-?\d+(?:\.\d+)?(?:e[+-]?\d+)?/gi;
const BRACE_OR_SCALAR = /["{}]|[^\s,:[\]{}"]+/g;
const COLON = /\s*:/y;

function standsAlone(text: string, start: number, length: number): boolean {
  const end = start + length;
  return !JOINS_BEFORE.test(text.slice(Math.max(0, start - 3), start)) && !JOINS_AFTER.test(text.slice(end, end + 3));
}

/** The values in a JSON text, or those of one field, each as it is written so that no number is rounded; or else the text. */
function valuesIn(text: string, field: string | undefined): string[] {
  try {
    JSON.parse(text);
  } catch {
    return field === undefined ? [text] : [];
  }
  const values: string[] = [];
  // The latest key of each object that is open.
  const keys: string[] = [];
  for (const { text: token, end } of tokensIn(text, BRACE_OR_SCALAR)) {
    const value: string = token[0] === '"' ? JSON.parse(token) : token;
    COLON.lastIndex = end;
    if (token === '{') keys.push('');
    else if (token === '}') keys.pop();
    else if (COLON.test(text)) keys[keys.length - 1] = value;
    else if (field === undefined || keys.at(-1) === field) values.push(value);
  }
  return values;
}

function holdsText(text: string, wanted: string): boolean {
  if (wanted === '') return text === '';
  for (let start = text.indexOf(wanted); start >= 0; start = text.indexOf(wanted, start + 1)) {
    if (standsAlone(text, start, wanted.length)) return true;
  }
  return false;
}

function holdsNumber(text: string, wanted: Decimal): boolean {
  return [...text.matchAll(NUMBER)].some(
    ({ 0: digits, index }) => wanted.eq(digits) && standsAlone(text, index, digits.length),
  );
}

/** Whether a result holds a value whole: 42 is in "order 42." and in `{"total":"42.00"}`, but not in "A-42" or "420". */
export function mentions(resultText: string, value: unknown, field?: string): boolean {
  const json = toPlainJson(value);
  if (typeof json === 'object')
    return Object.values(json ?? {}).every((item) => item === null || mentions(resultText, item, field));
  const numeric =
    typeof value === 'object'
      ? kindOf(value as object) === 'decimal'
      : typeof value === 'number' || typeof value === 'bigint';
  const wanted = String(json);
  return valuesIn(resultText, field).some((text) => {
    if (!numeric) return field === undefined ? holdsText(text, wanted) : text === wanted;
    return (field === undefined || text.match(NUMBER)?.[0] === text) && holdsNumber(text, new Decimal(wanted));
  });
}
