import type { Decimal } from '../values/decimal.js';
import { adopt } from './json/envelope.js';
import { problemOf } from './json/text-problems.js';
import { DEFAULT_LIMITS } from './limits.js';
import { Reading } from './readers/reading.js';
import { SCALAR_READERS } from './readers/scalar-readers.js';
import type * as Types from './shapes/marker-types.js';
import type { ScalarKind } from './shapes/shape-node.js';

/** Takes a plain value or part of what `parseJson` gives. Throws `ArgumentError`, also for null and undefined. */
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

/** A string as it is; any other value as its source text, its JSON or its plain text. */
export const getStringArgument: Extractor<string> = extractor('string');
/** A boolean, or "true" or "false" in any case. Never 0, 1 or "yes". */
export const getBooleanArgument: Extractor<boolean> = extractor('boolean');
/** An integer from 0 to 255, bare or quoted. */
export const getByteArgument: Extractor<Types.Byte> = extractor('byte');
/** An integer from -128 to 127, bare or quoted. */
export const getSByteArgument: Extractor<Types.SByte> = extractor('sbyte');
/** A signed 16-bit integer, bare or quoted. */
export const getInt16Argument: Extractor<Types.Int16> = extractor('int16');
/** An unsigned 16-bit integer, bare or quoted. */
export const getUInt16Argument: Extractor<Types.UInt16> = extractor('uint16');
/** A signed 32-bit integer, bare or quoted. */
export const getInt32Argument: Extractor<Types.Int32> = extractor('int32');
/** An unsigned 32-bit integer, bare or quoted. */
export const getUInt32Argument: Extractor<Types.UInt32> = extractor('uint32');
/** A signed 64-bit integer. Past 2^53, a JavaScript number or a float spelling is refused. */
export const getInt64Argument: Extractor<Types.Int64> = extractor('int64');
/** An unsigned 64-bit integer. Past 2^53, a JavaScript number or a float spelling is refused. */
export const getUInt64Argument: Extractor<Types.UInt64> = extractor('uint64');
/** A finite number, bare or quoted, rounded to 32 bits. */
export const getSingleArgument: Extractor<Types.Single> = extractor('single');
/** A finite number, bare or quoted, rounded to 64 bits. */
export const getDoubleArgument: Extractor<Types.Double> = extractor('double');
/** A decimal number with every digit. A JavaScript number of over 15 digits is refused, as it may be rounded. */
export const getDecimalArgument: Extractor<Decimal> = extractor('decimal');
/** A UUID of any version, in lower case. */
export const getGuidArgument: Extractor<Types.Guid> = extractor('guid');
/** An ISO 8601 date and time on a real calendar day. No offset means UTC. */
export const getDateTimeArgument: Extractor<Date> = extractor('dateTime');
/** An ISO 8601 date and time, with its offset and nanoseconds. No offset means UTC. */
export const getDateTimeOffsetArgument: Extractor<Types.DateTimeOffset> = extractor('dateTimeOffset');
/** A duration in ISO 8601 or as `[-][d.]hh:mm[:ss[.f]]`. A bare number has no unit, and is refused. */
export const getTimeSpanArgument: Extractor<Types.TimeSpan> = extractor('timeSpan');
