import type { Temporal } from 'temporal-polyfill';
import type { Decimal } from './decimal.js';
import { classOf } from './errors.js';
import type { JsonValue } from './json-value.js';
import { base64Of, kindOf, MAX_DEPTH, put, tagOf } from './value-kind.js';

// Written out in full, 1e999999999 would be a gigabyte of zeros.
const MAX_WRITTEN_EXPONENT = 1000;

function decimalText(value: Decimal): string {
  return Math.abs(value.e) > MAX_WRITTEN_EXPONENT ? value.toExponential() : value.toFixed();
}

function convertFields(entries: Iterable<[string, unknown]>, above: object[]): JsonValue {
  const fields: Record<string, JsonValue> = {};
  for (const [key, item] of entries) {
    const converted = convert(item, above);
    if (converted !== undefined) put(fields, key, converted);
  }
  return fields;
}

function convertItems(items: Iterable<unknown>, above: object[]): JsonValue {
  const converted: JsonValue[] = [];
  for (const item of items) converted.push(convert(item, above) ?? null);
  return converted;
}

function convertObject(value: object, above: object[]): JsonValue | undefined {
  const kind = kindOf(value);
  switch (kind) {
    case 'array':
    case 'set':
      return convertItems(value as Iterable<unknown>, above);
    case 'map': {
      const map = value as Map<string, unknown>;
      return [...map.keys()].every((key) => typeof key === 'string')
        ? convertFields(map, above)
        : convertItems(map, above);
    }
    case 'date':
      return (value as Date).toJSON() ?? 'Invalid Date';
    case 'decimal':
      return decimalText(value as Decimal);
    case 'temporal':
      return tagOf(value) === 'Temporal.ZonedDateTime'
        ? (value as Temporal.ZonedDateTime).toString({ timeZoneName: 'never' })
        : String(value);
    case 'url':
    case 'regexp':
      return String(value);
    case 'bytes':
      return base64Of(value as ArrayBufferView);
    case 'error':
      return { name: (value as Error).name, message: (value as Error).message };
    default: {
      const { toJSON } = value as { toJSON?: unknown };
      const replacement: unknown = typeof toJSON === 'function' ? toJSON.call(value) : value;
      if (replacement !== value) return convert(replacement, above);
      const entries = Object.entries(value);
      // `{}` for a promise or a stream would tell the model that there was nothing.
      return kind === 'instance' && entries.length === 0 ? `[${classOf(value)}]` : convertFields(entries, above);
    }
  }
}

function convert(value: unknown, above: object[]): JsonValue | undefined {
  switch (typeof value) {
    case 'string':
    case 'boolean':
      return value;
    case 'number':
      return Number.isFinite(value) ? value : String(value);
    case 'bigint':
      return String(value);
    case 'object':
      break;
    default:
      return undefined;
  }
  if (value === null) return null;
  if (above.includes(value)) return '[Circular]';
  if (above.length >= MAX_DEPTH) return '[Too deep]';
  above.push(value);
  try {
    return convertObject(value, above);
  } catch (error) {
    return `[Unreadable: ${classOf(error)}]`;
  } finally {
    above.pop();
  }
}

/**
 * Any value as plain JSON for a model or a host to read. Never throws, and never rounds: bigint, Decimal, NaN, dates
 * and bytes become strings, a Map an object (or pairs), a Set an array, and a cycle the text `[Circular]`.
 */
export function toPlainJson(value: unknown): JsonValue {
  return convert(value, []) ?? null;
}

/** Whether a value needs no converting, as most results don't. Past some levels, which a cycle reaches too, it says no. */
function isPlainJson(value: unknown, levels: number): boolean {
  if (typeof value !== 'object')
    return typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
  if (value === null) return true;
  if (levels === 0) return false;
  if (Array.isArray(value)) return value.every((item) => isPlainJson(item, levels - 1));
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  for (const key in value) if (!isPlainJson((value as Record<string, unknown>)[key], levels - 1)) return false;
  return true;
}

/** A value as the text that a model is told: text as it is, and anything else as its plain JSON. */
export function toPlainText(value: unknown): string {
  try {
    if (typeof value === 'object' && isPlainJson(value, 16)) return JSON.stringify(value);
  } catch {
    // A getter threw, which the conversion below puts into words.
  }
  const json = toPlainJson(value);
  return typeof json === 'string' ? json : JSON.stringify(json);
}
