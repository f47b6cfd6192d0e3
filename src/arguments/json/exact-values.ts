import { Decimal } from '../../values/decimal.js';
import type { JsonValue } from '../../values/json-value.js';
import { isContainer, isDataObject, JsonNumber, mapParts } from './exact-json.js';

/** A value's built-in tag, such as `Temporal.Duration`. Unlike `instanceof`, it works across copies of a package. */
export function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice(8, -1);
}

/** Whether a value is a decimal.js number, of any copy or clone. */
export function isDecimal(value: unknown): value is Decimal {
  // `Decimal.isDecimal` only looks at a property, which JSON data could imitate.
  return typeof value === 'object' && !isDataObject(value) && Decimal.isDecimal(value);
}

/** The text of a value that is neither an array nor a plain object. */
export function plainText(value: unknown): string {
  if (isDecimal(value)) return Math.abs(value.e) > 1e6 ? value.toExponential() : value.toFixed();
  const tag = tagOf(value);
  if (tag === 'Date' && !Number.isNaN(Number(value))) return (value as Date).toISOString();
  const text = String(value);
  // A zone that only repeats the offset is not part of RFC 3339.
  return tag === 'Temporal.ZonedDateTime' ? text.replace(/\[[+-][\d:]+\]$/, '') : text;
}

/** Whether the number in `text` has the same value after it is parsed as a double and printed again. */
export function survivesAsDouble(text: string): boolean {
  const double = Number(text);
  return Number.isFinite(double) && new Decimal(text).eq(String(double));
}

/** A copy as plain JSON. Typed values become their text, and so does a number whose value a double would alter. */
export function toJsonValue(value: unknown): JsonValue {
  if (isContainer(value)) return mapParts(value, toJsonValue) as JsonValue;
  if (value instanceof JsonNumber) return survivesAsDouble(value.text) ? Number(value.text) : value.text;
  if (value === undefined || value === null) return null;
  return typeof value === 'number' || typeof value === 'boolean' ? value : plainText(value);
}

/** JSON text, with each `JsonNumber` as it was spelled. It stops soon after `budget` characters. */
export function writeJson(value: unknown, budget = Number.POSITIVE_INFINITY): string {
  if (value instanceof JsonNumber) return value.text;
  if (typeof value === 'string') return JSON.stringify(value.length > budget ? value.slice(0, budget + 1) : value);
  if (!isContainer(value)) return JSON.stringify(toJsonValue(value));
  const isList = Array.isArray(value);
  let text = '';
  for (const key of isList ? value.keys() : Object.keys(value)) {
    if (text.length >= budget) break;
    if (text !== '') text += ',';
    if (!isList) text += `${writeJson(key, budget)}:`;
    text += writeJson((value as Record<string, unknown>)[key], Math.max(0, budget - text.length - 1));
  }
  return isList ? `[${text}]` : `{${text}}`;
}

/** Whether two values are equal as data. Numbers are compared by value, not by spelling. */
export function sameValue(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (!isContainer(a) || !isContainer(b)) return !isContainer(a) && !isContainer(b) && leafKey(a) === leafKey(b);
  const keys = Object.keys(a);
  if (Array.isArray(a) !== Array.isArray(b) || keys.length !== Object.keys(b).length) return false;
  return keys.every((key) => Object.hasOwn(b, key) && sameValue(Reflect.get(a, key), Reflect.get(b, key)));
}

/**
 * Returns a string that is equal for two values exactly when `sameValue` is true. It finds duplicates in linear time.
 */
export function fingerprint(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(fingerprint).join()}]`;
  if (!isDataObject(value)) return leafKey(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${fingerprint(value[key])}`).join()}}`;
}

function leafKey(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value === 'number' || typeof value === 'boolean' || value === null) return String(value);
  if (!(value instanceof JsonNumber)) return `${tagOf(value)}(${JSON.stringify(plainText(value))})`;
  return survivesAsDouble(value.text) ? String(Number(value.text)) : new Decimal(value.text).toExponential();
}
