import type { Temporal } from 'temporal-polyfill';

// The generator recognises each type by its marker property. The property is optional, so any plain value is assignable.

/** An integer from 0 to 255. */
export type Byte = number & { readonly __onrecordByte?: true };
/** An integer from -128 to 127. */
export type SByte = number & { readonly __onrecordSByte?: true };
/** An integer from -32,768 to 32,767. */
export type Int16 = number & { readonly __onrecordInt16?: true };
/** An integer from 0 to 65,535. */
export type UInt16 = number & { readonly __onrecordUInt16?: true };
/** An integer from -2^31 to 2^31 - 1. */
export type Int32 = number & { readonly __onrecordInt32?: true };
/** An integer from 0 to 2^32 - 1. */
export type UInt32 = number & { readonly __onrecordUInt32?: true };
/** Any safe integer: at most 2^53 - 1 either side of zero. */
export type Int = number & { readonly __onrecordInt?: true };
/** An integer from -2^63 to 2^63 - 1. The model is asked for a string, so that no JSON parser rounds it. */
export type Int64 = bigint & { readonly __onrecordInt64?: true };
/** An integer from 0 to 2^64 - 1. The model is asked for a string, so that no JSON parser rounds it. */
export type UInt64 = bigint & { readonly __onrecordUInt64?: true };
/** A finite number, rounded to 32 bits. */
export type Single = number & { readonly __onrecordSingle?: true };
/** A finite number, rounded to 64 bits. Unlike `number`, it accepts an integer that the rounding changes. */
export type Double = number & { readonly __onrecordDouble?: true };
/** A UUID of any version, in lower case. */
export type Guid = string & { readonly __onrecordGuid?: true };
/** A date and time that keeps its offset and nanoseconds. */
export type DateTimeOffset = Temporal.ZonedDateTime;
/** A duration. Months are not converted to days. */
export type TimeSpan = Temporal.Duration;
