export { Temporal } from 'temporal-polyfill';
export { ArgumentError, type ArgumentIssue, type ArgumentIssueCode } from './arguments/argument-error.js';
export { Decimal } from './arguments/decimal.js';
export type { Coercion, CoercionKind, Infer, Limits, Schema } from './arguments/decoder.js';
export { type ExactJson, JsonNumber } from './arguments/exact-json.js';
export {
  getBooleanArgument,
  getByteArgument,
  getDateTimeArgument,
  getDateTimeOffsetArgument,
  getDecimalArgument,
  getDoubleArgument,
  getGuidArgument,
  getInt16Argument,
  getInt32Argument,
  getInt64Argument,
  getSByteArgument,
  getSingleArgument,
  getStringArgument,
  getTimeSpanArgument,
  getUInt16Argument,
  getUInt32Argument,
  getUInt64Argument,
} from './arguments/extractors.js';
export type { JsonSchema, JsonValue } from './arguments/json-schema.js';
export { parseJson } from './arguments/parse-json.js';
export { isArgumentSupplied } from './arguments/scalar-readers.js';
export { type OptionalShape, type Shape, shape } from './arguments/shape.js';
export type { ShapeOptions } from './arguments/shape-options.js';
export type {
  Byte,
  DateTimeOffset,
  Double,
  Guid,
  Int,
  Int16,
  Int32,
  Int64,
  SByte,
  Single,
  TimeSpan,
  UInt16,
  UInt32,
  UInt64,
} from './arguments/types.js';
