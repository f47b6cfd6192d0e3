import { Decimal } from '../../values/decimal.js';
import { JsonNumber, QuotedNumber } from '../json/exact-json.js';
import { isDecimal, survivesAsDouble } from '../json/exact-values.js';
import { digitsProblem } from '../json/text-problems.js';
import { hasTooManyDigits } from '../limits.js';
import type { BigIntegerKind, IntegerKind } from '../shapes/shape-node.js';
import type { Reader, Reading } from './reading.js';

/** The least and greatest value of each integer type that decodes to a number. */
export const INTEGER_RANGES: Readonly<Record<IntegerKind, readonly [number, number]>> = {
  int: [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER],
  byte: [0, 255],
  sbyte: [-128, 127],
  int16: [-32768, 32767],
  uint16: [0, 65535],
  int32: [-(2 ** 31), 2 ** 31 - 1],
  uint32: [0, 2 ** 32 - 1],
};

/** The least and greatest value of each integer type that decodes to a bigint, where it has them. */
const BIG_INTEGER_RANGES: Readonly<Record<BigIntegerKind, readonly [bigint, bigint] | undefined>> = {
  int64: [-(2n ** 63n), 2n ** 63n - 1n],
  uint64: [0n, 2n ** 64n - 1n],
  bigint: undefined,
};

/** The advice for a number that may have lost digits before it got here. */
export const QUOTE_IT = 'It may have been rounded on the way: send it again in quotes, with every digit.';

const DECIMAL_NOTATION = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const PLAIN_INTEGER = /^[+-]?\d+$/;

/**
 * Returns a number's text, from any of its forms, including a string. Otherwise notes a problem and returns undefined.
 */
export function numberText(raw: unknown, expected: string, reading: Reading): string | undefined {
  if (raw instanceof JsonNumber) return raw.text;
  if (typeof raw === 'number' && Number.isFinite(raw)) return String(raw);
  let text = '';
  if (typeof raw === 'string') text = raw.trim();
  else if (typeof raw === 'bigint') text = String(raw);
  else if (isDecimal(raw)) text = Math.abs(raw.e) > 100 ? raw.toExponential() : raw.toFixed();
  // Only the start of a long text is looked at: it is refused either way.
  const start = text.slice(0, reading.limits.maxDigits + 40);
  if (!DECIMAL_NOTATION.test(start)) reading.mismatch(expected, raw);
  else if (hasTooManyDigits(text, reading.limits)) reading.report(digitsProblem(start, reading.limits));
  else return text;
  return undefined;
}

/** Whether the text spells a whole number, as `6.0` and `1e3` do. */
function spellsInteger(text: string): boolean {
  return PLAIN_INTEGER.test(text) || new Decimal(text).isInteger();
}

/**
 * Whether a number may have been rounded to a double before it got here. That is so if it is a JavaScript number, or if
 * the provider reprints numbers and this unquoted number is spelled as a double would print.
 */
export function mayBeRounded(raw: unknown, reading: Reading): boolean {
  if (typeof raw === 'number') return true;
  if (!reading.reprinted || !(raw instanceof JsonNumber) || raw instanceof QuotedNumber) return false;
  return String(Number(raw.text)) === raw.text;
}

/** Whether a number is too large for a double to tell neighbouring integers apart. */
export function isPastSafe(text: string): boolean {
  return Math.abs(Number(text)) > Number.MAX_SAFE_INTEGER;
}

/** Reads an integer of a type that fits a number. */
export function integerReader(kind: IntegerKind): Reader {
  const [min, max] = INTEGER_RANGES[kind];
  const inRange = `an integer from ${min} to ${max}`;
  return (raw, reading) => {
    // Adding 0 turns -0 into 0.
    if (Number.isInteger(raw) && (raw as number) >= min && (raw as number) <= max) return (raw as number) + 0;
    const text = numberText(raw, 'an integer', reading);
    if (text === undefined) return raw;
    if (!spellsInteger(text)) return reading.mismatch('an integer', raw);
    const value = Number(text);
    if (value < min || value > max) return reading.refuse('range', inRange, raw);
    noteConversion(raw, reading);
    return value + 0;
  };
}

/** Reads an integer as a bigint. The schema asks for a string, so quotes are not recorded as a coercion. */
export function bigIntegerReader(kind: BigIntegerKind): Reader {
  const range = BIG_INTEGER_RANGES[kind];
  return (raw, reading) => {
    const text = numberText(raw, 'an integer', reading);
    if (text === undefined) return raw;
    if (!spellsInteger(text)) return reading.mismatch('an integer', raw);
    const writtenOut = PLAIN_INTEGER.test(text);
    const value = BigInt(writtenOut ? text : new Decimal(text).toFixed());
    if (range && (value < range[0] || value > range[1])) {
      return reading.refuse('range', `an integer from ${range[0]} to ${range[1]}`, raw);
    }
    const isExact = typeof raw === 'bigint' || isDecimal(raw) || (writtenOut && !mayBeRounded(raw, reading));
    if (!isExact && isPastSafe(text))
      return reading.refuse('precision', 'an integer written out in full', raw, QUOTE_IT);
    if (typeof raw !== 'bigint') reading.conversions++;
    return value;
  };
}

/** Reads a finite number, rounded to a double. */
export const readDouble: Reader = (raw, reading) => {
  if (Number.isFinite(raw)) return raw;
  const text = numberText(raw, 'a number', reading);
  if (text === undefined) return raw;
  const value = Number(text);
  if (!Number.isFinite(value)) return reading.refuse('range', 'a number of at most 1.79e308 in size', raw);
  noteConversion(raw, reading);
  return value;
};

/** Reads a finite number, rounded to 32 bits. */
export const readSingle: Reader = (raw, reading) => {
  const { failures } = reading;
  const double = readDouble(raw, reading);
  if (reading.failures > failures) return raw;
  const value = Math.fround(double as number);
  if (value !== double) reading.conversions++;
  return Number.isFinite(value) ? value : reading.refuse('range', 'a number of at most 3.4e38 in size', raw);
};

/** Reads a finite number, and refuses a written-out integer whose digits would change, or may have. */
export const readNumber: Reader = (raw, reading) => {
  const value = readDouble(raw, reading);
  if (!Number.isFinite(value) || Math.abs(value as number) <= Number.MAX_SAFE_INTEGER) return value;
  const text = isDecimal(raw) ? raw.toFixed() : String(raw).trim();
  const writtenOut = /^[+-]?\d+(\.0*)?$/.test(text);
  if (writtenOut && !survivesAsDouble(text)) {
    return reading.refuse('precision', 'a number that a double holds exactly', raw, `It would become ${value}.`);
  }
  // A short mantissa, as in 6.022e+23, was meant as an approximation. A long mantissa is probably a rounded long
  // integer.
  if (reading.reprinted && mayBeRounded(raw, reading) && (writtenOut || new Decimal(text).sd() > 15)) {
    return reading.refuse('precision', 'a number with its digits intact', raw, QUOTE_IT);
  }
  return value;
};

/** Reads a decimal with every digit. The schema asks for a string, so quotes are not recorded as a coercion. */
export const readDecimal: Reader = (raw, reading) => {
  const text = numberText(raw, 'a decimal number, such as "1250.75"', reading);
  if (text === undefined || isDecimal(raw)) return raw;
  const value = new Decimal(text);
  if (mayBeRounded(raw, reading) && (value.sd() > 15 || isPastSafe(text))) {
    return reading.refuse('precision', 'a decimal number with its digits intact', raw, QUOTE_IT);
  }
  reading.conversions++;
  // Turn -0 into 0, because `isNegative()` is true for -0.
  return value.isZero() ? value.abs() : value;
};

/**
 * Reads a JSON Schema number or integer and keeps its spelling, so that limits and proxies see every digit. With
 * `mustFitDouble`, it refuses the numbers that `readNumber` refuses, so that a bigint member of a union gets them.
 */
export function exactNumberReader(type: 'number' | 'integer', mustFitDouble: boolean): Reader {
  const expected = type === 'number' ? 'a number' : 'an integer';
  return (raw, reading) => {
    if (type === 'number' ? Number.isFinite(raw) : Number.isInteger(raw)) return raw;
    const text = numberText(raw, expected, reading);
    if (text === undefined) return raw;
    if (type === 'integer' && !spellsInteger(text)) return reading.mismatch(expected, raw);
    const asDouble = mustFitDouble && isPastSafe(text) ? reading.attempt(readNumber, raw) : undefined;
    if (asDouble?.failures) return reading.accept(asDouble);
    if (raw instanceof JsonNumber) return raw;
    noteConversion(raw, reading);
    // JSON has no leading plus or zeros, and no bare point.
    return new QuotedNumber(
      text
        .replace(/^\+?(-?)0*(?=\d)|^\+/, '$1')
        .replace(/^(-?)\./, (_, sign) => `${sign}0.`)
        .replace(/\.(?!\d)/, ''),
    );
  };
}

function noteConversion(raw: unknown, reading: Reading): void {
  if (typeof raw === 'string') reading.coerce('quoted_number');
  else if (typeof raw !== 'number' && !(raw instanceof JsonNumber)) reading.conversions++;
}
