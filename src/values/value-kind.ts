import type { Decimal } from './decimal.js';
import { processWide } from './process-wide.js';
import { peek } from './read-safely.js';

/** The kinds of object that copying, saving and printing handle differently. */
export type ObjectKind =
  | 'array'
  | 'plain'
  | 'date'
  | 'decimal'
  | 'temporal'
  | 'url'
  | 'regexp'
  | 'map'
  | 'set'
  | 'bytes'
  | 'error'
  | 'instance';

/** How deep a value is followed. Much deeper, our code or `JSON.stringify` would overflow the stack. */
export const MAX_DEPTH = 500;

const KIND_BY_TAG: Readonly<Record<string, ObjectKind>> = {
  Date: 'date',
  Decimal: 'decimal',
  URL: 'url',
  RegExp: 'regexp',
  Map: 'map',
  Set: 'set',
  ArrayBuffer: 'bytes',
  Error: 'error',
};

/** Maps each decoded decimal of another library's class to its exact value, for the record. */
export const libraryDecimals: WeakMap<object, Decimal> = processWide('libraryDecimals', () => new WeakMap());

/** The number that an object of the kind `decimal` holds. */
export function decimalOf(value: object): Decimal {
  return libraryDecimals.get(value) ?? (value as Decimal);
}

/**
 * A value's built-in tag, such as `Date` or `Temporal.Duration`. Unlike `instanceof`, it works across realms and
 * copies.
 */
export function tagOf(value: object): string {
  try {
    return Object.prototype.toString.call(value).slice(8, -1);
  } catch {
    return 'Object';
  }
}

/** Whether a value is an error, also one from another realm, such as a `vm` context or a test runner's. Never throws. */
export function isError(value: unknown): value is Error {
  if (typeof value !== 'object' || value === null) return false;
  try {
    if (value instanceof Object) return value instanceof Error;
    for (let above = Object.getPrototypeOf(value); above; above = Object.getPrototypeOf(above))
      if (above.constructor?.name === 'Error' && above.name === 'Error') return true;
  } catch {
    // A revoked Proxy has no prototype to read.
  }
  return false;
}

/** Sorts an object into its kind. */
export function kindOf(value: object): ObjectKind {
  if (Array.isArray(value)) return 'array';
  if (libraryDecimals.has(value)) return 'decimal';
  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype === Object.prototype || prototype === null) return 'plain';
  if (isError(value)) return 'error';
  if (ArrayBuffer.isView(value)) return 'bytes';
  const tag = tagOf(value);
  if (tag.startsWith('Temporal.')) return 'temporal';
  if (tag === 'Object' && (prototype as object).constructor?.name === 'Object') return 'plain';
  return KIND_BY_TAG[tag] ?? 'instance';
}

/** What an object's `toJSON` gives, or the object itself if it has none. */
export function jsonFormOf(value: object): unknown {
  const toJSON = peek(value, 'toJSON');
  const data: unknown = typeof toJSON === 'function' ? toJSON.call(value) : value;
  if (data === value || typeof data !== 'object' || data === null) return data;
  // `{ ...this }` copies a plain object's `toJSON` too, which would then be called without end.
  const isCopied = Object.hasOwn(data, 'toJSON') && Reflect.get(data, 'toJSON') === toJSON;
  return isCopied ? Object.fromEntries(Object.entries(data).filter(([key]) => key !== 'toJSON')) : data;
}

/** Whether a value is a number, a bigint or a decimal. */
export function isNumeric(value: unknown): boolean {
  if (typeof value === 'object') return value !== null && kindOf(value) === 'decimal';
  return typeof value === 'number' || typeof value === 'bigint';
}

/** The bytes of a buffer or a view of one, as base64. */
export function base64Of(bytes: ArrayBuffer | ArrayBufferView): string {
  const buffer = ArrayBuffer.isView(bytes)
    ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)
    : Buffer.from(bytes);
  return buffer.toString('base64');
}

/** Sets a property as data, even one named `__proto__`. */
export function put<T>(target: Record<string, T>, key: string, value: T): void {
  if (key !== '__proto__') target[key] = value;
  else Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
}
