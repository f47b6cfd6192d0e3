import type { Temporal } from 'temporal-polyfill';
import type { Decimal } from './decimal.js';
import type { JsonValue } from './json-value.js';
import { plumbingIn } from './plumbing.js';
import { classOf, nameOf, readFields } from './read-safely.js';
import { base64Of, decimalOf, jsonFormOf, kindOf, MAX_DEPTH, put, tagOf } from './value-kind.js';

// Written out in full, 1e999999999 would be a gigabyte of zeros.
const MAX_WRITTEN_EXPONENT = 1000;

/** How many characters may be spent on repeating objects that are in a cycle, on top of twice the value's own size. */
const MAX_REPEATED_CYCLES = 20_000;

/** How many characters may be spent on repeats when shared objects contain shared objects, so that copies multiply. */
const MAX_MULTIPLIED = 1_000_000;

/** In `printLinked`, an object of at most this many characters is printed again instead of as a reference. */
const MAX_REPRINTED = 200;

/** One level of an object: what it prints as, what its `toJSON` gives, or the parts of its array or object. */
type Level =
  | { readonly json: JsonValue }
  | { readonly replacement: unknown }
  | { readonly items: Iterable<unknown> }
  | { readonly fields: Iterable<[string, unknown]> };

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
const unreadable = (error: unknown): string => `[Unreadable: ${classOf(error)}]`;

function decimalText(value: Decimal): string {
  return Math.abs(value.e) > MAX_WRITTEN_EXPONENT ? value.toExponential() : value.toFixed();
}

function levelOf(value: object): Level {
  const kind = kindOf(value);
  switch (kind) {
    case 'array':
    case 'set':
      return { items: value as Iterable<unknown> };
    case 'map': {
      const map = value as Map<string, unknown>;
      return [...map.keys()].every((key) => typeof key === 'string') ? { fields: map } : { items: map };
    }
    case 'date':
      return { json: (value as Date).toJSON() ?? 'Invalid Date' };
    case 'decimal':
      return { json: decimalText(decimalOf(value)) };
    case 'temporal': {
      const isZoned = tagOf(value) === 'Temporal.ZonedDateTime';
      return { json: isZoned ? (value as Temporal.ZonedDateTime).toString({ timeZoneName: 'never' }) : String(value) };
    }
    case 'url':
    case 'regexp':
      return { json: String(value) };
    case 'bytes':
      return { json: base64Of(value as ArrayBufferView) };
    case 'error':
      return { fields: [['name', nameOf(value)], ...readFields(value, unreadable, ['message'])] };
    default: {
      const plumbing = plumbingIn(value, kind);
      if (plumbing)
        return 'name' in plumbing ? { json: `[${plumbing.name}]` } : { fields: Object.entries(plumbing.fields) };
      const replacement = jsonFormOf(value);
      if (replacement !== value) return { replacement };
      const fields = readFields(value, unreadable);
      // `{}` for a promise or a stream would tell the model that there was nothing.
      return kind === 'instance' && fields.length === 0 ? { json: `[${classOf(value)}]` } : { fields };
    }
  }
}

function primitiveJson(value: unknown): JsonValue | undefined {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
  return typeof value === 'bigint' ? String(value) : undefined;
}

/** Prints an object in full wherever it appears. It gives up if the repeats grow far larger than the value itself. */
class FullPrinter {
  /** If true, the output is incomplete and must be discarded. */
  gaveUp = false;
  /** Whether to give up unless the value is small, and has no array or object twice. */
  readonly #smallOnly: boolean;
  readonly #above: object[] = [];
  readonly #times = new Map<object, number>();
  #cycles = 0;
  #isRepeating = false;
  /** The value itself, with each object counted once: its references, and roughly its characters. */
  #ownReferences = 0;
  #ownSize = 0;
  /** Roughly the characters that went to printing objects again, and those of them that were in a cycle. */
  #repeatedSize = 0;
  #repeatedCycles = 0;

  constructor(smallOnly: boolean) {
    this.#smallOnly = smallOnly;
  }

  print(value: unknown, key = ''): JsonValue | undefined {
    if (this.gaveUp) return undefined;
    const json = isObject(value) ? this.#object(value) : primitiveJson(value);
    const size = key.length + 4 + (typeof json === 'string' ? json.length : 4);
    if (this.#isRepeating) this.#repeatedSize += size;
    else this.#ownSize += size;
    this.gaveUp ||= this.#smallOnly && this.#ownSize > MAX_REPRINTED;
    return json;
  }

  #object(value: object): JsonValue | undefined {
    const above = this.#above;
    if (!this.#isRepeating) this.#ownReferences++;
    if (above.includes(value)) {
      this.#cycles++;
      this.gaveUp ||= this.#smallOnly;
      return '[Circular]';
    }
    if (above.length >= MAX_DEPTH) {
      // Linked rows can form a chain of any length, though each is close to the top by another way.
      this.gaveUp = true;
      return undefined;
    }
    above.push(value);
    try {
      const level = levelOf(value);
      if ('json' in level) return level.json;
      if ('replacement' in level && !isObject(level.replacement)) return primitiveJson(level.replacement);
      const times = (this.#times.get(value) ?? 0) + 1;
      this.#times.set(value, times);
      // Only by being inside other repeats can an object appear more often than the value has references.
      if (this.#repeatedSize > MAX_MULTIPLIED && times > this.#ownReferences) this.gaveUp = true;
      return times === 1 ? this.#parts(level) : this.#again(level);
    } catch (error) {
      return unreadable(error);
    } finally {
      above.pop();
    }
  }

  #again(level: Exclude<Level, { json: JsonValue }>): JsonValue | undefined {
    this.gaveUp ||= this.#smallOnly;
    const wasRepeating = this.#isRepeating;
    const before = { cycles: this.#cycles, size: this.#repeatedSize, inCycles: this.#repeatedCycles };
    this.#isRepeating = true;
    try {
      return this.#parts(level);
    } finally {
      this.#isRepeating = wasRepeating;
      if (this.#cycles > before.cycles) this.#repeatedCycles = before.inCycles + this.#repeatedSize - before.size;
      this.gaveUp ||= this.#repeatedCycles > MAX_REPEATED_CYCLES + 2 * this.#ownSize;
    }
  }

  #parts(level: Exclude<Level, { json: JsonValue }>): JsonValue | undefined {
    if ('replacement' in level) return this.print(level.replacement);
    if ('items' in level) return Array.from(level.items, (item) => this.print(item) ?? null);
    const fields: Record<string, JsonValue> = {};
    for (const [key, item] of level.fields) {
      const json = this.print(item, key);
      if (json !== undefined) put(fields, key, json);
    }
    return fields;
  }
}

/**
 * Prints each linked object once, as near to the top as it appears, and elsewhere says where that is. A small object
 * with no shared part inside, such as an address, is still printed wherever it appears.
 */
function printLinked(root: object): JsonValue {
  const paths = new Map<object, string>();
  const linked = new Set<object>();
  const waiting: (() => void)[] = [];

  function again(value: object, path: string): JsonValue | undefined {
    if (!linked.has(value)) {
      const printer = new FullPrinter(true);
      const json = printer.print(value);
      if (!printer.gaveUp) return json;
      linked.add(value);
    }
    return `[Same as ${path}]`;
  }

  function print(value: unknown, path: string, depth: number): JsonValue | undefined {
    if (!isObject(value)) return primitiveJson(value);
    const known = paths.get(value);
    if (known !== undefined) return again(value, known);
    if (depth >= MAX_DEPTH) return '[Too deep]';
    paths.set(value, path);
    try {
      const level = levelOf(value);
      if ('json' in level) return level.json;
      if ('replacement' in level) return print(level.replacement, path, depth + 1);
      if ('items' in level) {
        const items = [...level.items] as JsonValue[];
        waiting.push(() => {
          for (const [index, item] of items.entries())
            items[index] = print(item, `${path}[${index}]`, depth + 1) ?? null;
        });
        return items;
      }
      const entries = [...level.fields];
      const fields: Record<string, JsonValue> = {};
      waiting.push(() => {
        for (const [key, item] of entries) {
          const json = print(item, path + (/^\w+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`), depth + 1);
          if (json !== undefined) put(fields, key, json);
        }
      });
      return fields;
    } catch (error) {
      return unreadable(error);
    }
  }

  const json = print(root, '$', 0) ?? null;
  // Level by level: an array's iterator also visits what is added on the way.
  for (const fill of waiting) fill();
  return json;
}

/**
 * Converts any value to plain JSON for a model or a host. It never throws and never rounds. A bigint, Decimal, NaN,
 * date or buffer becomes a string. A Map becomes an object or a list of pairs, a Set an array, and a cycle the text
 * `[Circular]`. If shared objects would make the output far too large, each is printed once, and its other places say
 * `[Same as $.path]`.
 */
export function toPlainJson(value: unknown): JsonValue {
  if (!isObject(value)) return primitiveJson(value) ?? null;
  const printer = new FullPrinter(false);
  const json = printer.print(value) ?? null;
  return printer.gaveUp ? printLinked(value) : json;
}

/**
 * Whether a value is already plain JSON, as most results are. It returns false past a depth or a size, so a cycle ends.
 */
function isPlainJson(value: unknown, levels: number, left: { size: number }): boolean {
  left.size -= typeof value === 'string' ? value.length + 8 : 8;
  if (typeof value !== 'object')
    return typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
  if (value === null) return true;
  if (levels === 0 || left.size < 0) return false;
  if (Array.isArray(value)) return value.every((item) => isPlainJson(item, levels - 1, left));
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  for (const key in value) if (!isPlainJson((value as Record<string, unknown>)[key], levels - 1, left)) return false;
  return true;
}

/** Converts a value to text for the model. A string is unchanged, and anything else is printed as plain JSON. */
export function toPlainText(value: unknown): string {
  try {
    if (typeof value === 'object' && isPlainJson(value, 16, { size: MAX_MULTIPLIED })) return JSON.stringify(value);
  } catch {
    // A getter threw, which the conversion below puts into words.
  }
  const json = toPlainJson(value);
  return typeof json === 'string' ? json : JSON.stringify(json);
}
