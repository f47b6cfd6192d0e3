import { Decimal } from '../../values/decimal.js';
import { isDataObject, JsonNumber } from '../json/exact-json.js';
import { fingerprint, isDecimal } from '../json/exact-values.js';
import { loadValidator } from '../load-on-use.cjs';
import { compilePattern } from '../patterns/compile-pattern.js';
import type { Constraints } from '../shapes/shape-node.js';
import { type Reader, Words } from './reading.js';

type Numeric = number | bigint | Decimal | JsonNumber;

/** One constraint: its description for the model, and its test. As in JSON Schema, a value of another type passes. */
interface Check {
  readonly expected: string;
  readonly holds: (value: unknown) => boolean;
  /** Measures the value for the message, for constraints where a preview of the value would not show the problem. */
  readonly size?: (value: unknown) => number | undefined;
}

/**
 * Adds constraints to a reader. They are checked on the decoded value with no rounding, and fail with the code `range`.
 */
export function constrained(read: Reader, constraints: Constraints): Reader {
  const checks = checksOf(constraints);
  if (checks.length === 0) return read;
  return (raw, reading) => {
    const { failures } = reading;
    const value = read(raw, reading);
    if (reading.failures > failures) return value;
    for (const { expected, holds, size } of checks) {
      if (holds(value)) continue;
      // Later checks are skipped, so that `maxLength` shields `pattern` from a huge text.
      reading.refuse('range', expected, size ? new Words(String(size(value))) : value);
      break;
    }
    return value;
  };
}

function checksOf(limits: Constraints): Check[] {
  const { pattern, format, multipleOf } = limits;
  const matches = pattern === undefined ? undefined : compilePattern(pattern);
  const hasFormat = format === undefined ? undefined : formatTest(format);
  const checks = [
    bound(limits.minimum, 'at least', (order) => order >= 0),
    bound(limits.maximum, 'at most', (order) => order <= 0),
    bound(limits.exclusiveMinimum, 'more than', (order) => order > 0),
    bound(limits.exclusiveMaximum, 'less than', (order) => order < 0),
    multipleOf !== undefined &&
      numeric(`a multiple of ${multipleOf}`, (value) => exact(value).mod(multipleOf).isZero()),
    ...sizes(limits.minLength, limits.maxLength, 'characters', lengthOf),
    ...sizes(limits.minItems, limits.maxItems, 'items', (value) => (Array.isArray(value) ? value.length : undefined)),
    ...sizes(limits.minProperties, limits.maxProperties, 'keys', (value) =>
      isDataObject(value) ? Object.keys(value).length : undefined,
    ),
    matches && textual(`text that matches /${pattern}/`, matches),
    hasFormat && textual(`text in the format "${format}"${FORMAT_EXAMPLES.get(format) ?? ''}`, hasFormat),
    limits.uniqueItems === true && { expected: 'an array with no item twice', holds: hasUniqueItems },
  ];
  return checks.filter((check) => typeof check === 'object');
}

const FORMAT_EXAMPLES = new Map<string | undefined, string>([
  ['date-time', ', such as "2030-01-31T09:15:00Z"'],
  ['date', ', such as "2030-01-31"'],
  ['time', ', such as "09:15:00Z"'],
  ['duration', ', such as "PT1H30M"'],
]);

/** Returns the test for a known format. An unknown format is not enforced, and is only a hint to the model. */
export function formatTest(name: string): ((text: string) => boolean) | undefined {
  // The validator's own "url" refuses private hosts, and backtracks badly on long text.
  if (name === 'url') return (text) => URL.canParse(text);
  const formats = loadValidator().format;
  return Object.hasOwn(formats, name) ? formats[name] : undefined;
}

function bound(
  limit: number | string | undefined,
  words: string,
  holds: (order: number) => boolean,
): Check | undefined {
  if (limit === undefined) return undefined;
  return numeric(`${words} ${limit}`, (value) =>
    holds(typeof value === 'number' && typeof limit === 'number' ? value - limit : exact(value).cmp(limit)),
  );
}

function numeric(expected: string, holds: (value: Numeric) => boolean): Check {
  const isNumeric = (value: unknown): value is Numeric =>
    typeof value === 'number' || typeof value === 'bigint' || value instanceof JsonNumber || isDecimal(value);
  return { expected, holds: (value) => !isNumeric(value) || holds(value) };
}

function exact(value: Numeric): Decimal {
  return new Decimal(String(value));
}

function textual(expected: string, holds: (text: string) => boolean): Check {
  return { expected, holds: (value) => !(typeof value === 'string' || value instanceof URL) || holds(String(value)) };
}

function lengthOf(value: unknown): number | undefined {
  return typeof value === 'string' || value instanceof URL ? loadValidator().ucs2length(String(value)) : undefined;
}

function sizes(
  min: number | undefined,
  max: number | undefined,
  unit: string,
  size: (value: unknown) => number | undefined,
): (Check | false)[] {
  return [
    min !== undefined && { expected: `at least ${min} ${unit}`, size, holds: (value) => (size(value) ?? min) >= min },
    max !== undefined && { expected: `at most ${max} ${unit}`, size, holds: (value) => (size(value) ?? max) <= max },
  ];
}

/** Returns false only for an array with a duplicate item. It takes linear time. */
export function hasUniqueItems(value: unknown): boolean {
  return !Array.isArray(value) || new Set(value.map(fingerprint)).size === value.length;
}
