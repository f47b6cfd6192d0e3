import type { Decimal } from '../values/decimal.js';
import { adopt } from './json/envelope.js';
import { problemOf } from './json/text-problems.js';
import { DEFAULT_LIMITS } from './limits.js';
import { Reading } from './readers/reading.js';
import { SCALAR_READERS } from './readers/scalar-readers.js';
import type * as Types from './shapes/marker-types.js';
import type { ScalarKind } from './shapes/shape-node.js';

/** Reads one argument, from a plain value or from part of what `parseJson` returns. */
type Extractor<T> = (raw: unknown) => T;

function extractor<T>(kind: ScalarKind): Extractor<T> {
  return (raw) => {
    const reading = new Reading(DEFAULT_LIMITS, false);
    let value: unknown;
    try {
      value = SCALAR_READERS[kind](adopt(raw, DEFAULT_LIMITS), reading);
    } catch (thrown) {
      reading.report(problemOf(thrown));
    }
    reading.finish();
    return value as T;
  };
}

/**
 * Returns a string unchanged. Any other value becomes text: its source text if it came from `parseJson`, or else its
 * JSON or plain text.
 * @throws ArgumentError for null or undefined.
 */
export const getStringArgument: Extractor<string> = extractor('string');
/**
 * Reads a boolean, or "true" or "false" in any case. It does not accept 0, 1 or "yes".
 * @throws ArgumentError for anything else, including null and undefined.
 */
export const getBooleanArgument: Extractor<boolean> = extractor('boolean');
/**
 * Reads an integer from 0 to 255, quoted or not.
 * @throws ArgumentError for anything else, including null and undefined.
 */
export const getByteArgument: Extractor<Types.Byte> = extractor('byte');
/**
 * Reads an integer from -128 to 127, quoted or not.
 * @throws ArgumentError for anything else, including null and undefined.
 */
export const getSByteArgument: Extractor<Types.SByte> = extractor('sbyte');
/**
 * Reads a signed 16-bit integer, quoted or not.
 * @throws ArgumentError for anything else, including null and undefined.
 */
export const getInt16Argument: Extractor<Types.Int16> = extractor('int16');
/**
 * Reads an unsigned 16-bit integer, quoted or not.
 * @throws ArgumentError for anything else, including null and undefined.
 */
export const getUInt16Argument: Extractor<Types.UInt16> = extractor('uint16');
/**
 * Reads a signed 32-bit integer, quoted or not.
 * @throws ArgumentError for anything else, including null and undefined.
 */
export const getInt32Argument: Extractor<Types.Int32> = extractor('int32');
/**
 * Reads an unsigned 32-bit integer, quoted or not.
 * @throws ArgumentError for anything else, including null and undefined.
 */
export const getUInt32Argument: Extractor<Types.UInt32> = extractor('uint32');
/**
 * Reads a signed 64-bit integer as a bigint. Past 2^53, it refuses a JavaScript number or float notation, since
 * either may have been rounded.
 * @throws ArgumentError for anything else, including null and undefined.
 */
export const getInt64Argument: Extractor<Types.Int64> = extractor('int64');
/**
 * Reads an unsigned 64-bit integer as a bigint. Past 2^53, it refuses a JavaScript number or float notation, since
 * either may have been rounded.
 * @throws ArgumentError for anything else, including null and undefined.
 */
export const getUInt64Argument: Extractor<Types.UInt64> = extractor('uint64');
/**
 * Reads a finite number, quoted or not, and rounds it to 32 bits.
 * @throws ArgumentError for anything else, including null and undefined.
 */
export const getSingleArgument: Extractor<Types.Single> = extractor('single');
/**
 * Reads a finite number, quoted or not, and rounds it to 64 bits.
 * @throws ArgumentError for anything else, including null and undefined.
 */
export const getDoubleArgument: Extractor<Types.Double> = extractor('double');
/**
 * Reads a `Decimal` with every digit. It refuses a JavaScript number of over 15 digits, which may have been rounded.
 * @throws ArgumentError for anything else, including null and undefined.
 */
export const getDecimalArgument: Extractor<Decimal> = extractor('decimal');
/**
 * Reads a UUID of any version, and returns it in lower case.
 * @throws ArgumentError for anything else, including null and undefined.
 */
export const getGuidArgument: Extractor<Types.Guid> = extractor('guid');
/**
 * Reads an ISO 8601 date and time as a `Date`. No offset means UTC.
 * @throws ArgumentError for anything else, including null and undefined.
 */
export const getDateTimeArgument: Extractor<Date> = extractor('dateTime');
/**
 * Reads an ISO 8601 date and time as a `Temporal.ZonedDateTime`, with its offset and nanoseconds. No offset means UTC.
 * @throws ArgumentError for anything else, including null and undefined.
 */
export const getDateTimeOffsetArgument: Extractor<Types.DateTimeOffset> = extractor('dateTimeOffset');
/**
 * Reads a `Temporal.Duration` from ISO 8601 or `[-][d.]hh:mm[:ss[.f]]`. It refuses a number, which has no unit.
 * @throws ArgumentError for anything else, including null and undefined.
 */
export const getTimeSpanArgument: Extractor<Types.TimeSpan> = extractor('timeSpan');
