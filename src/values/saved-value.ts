import { Temporal } from 'temporal-polyfill';
import { Decimal } from './decimal.js';
import type { JsonValue } from './json-value.js';
import { isMarked, looksMarked, vouchFor } from './marks.js';
import { isFailedRequest, plumbingIn } from './plumbing.js';
import { classOf, nameOf, peek, readFields } from './read-safely.js';
import { base64Of, decimalOf, jsonFormOf, kindOf, MAX_DEPTH, put, tagOf } from './value-kind.js';

// Plain JSON is saved as it is. Any other value is saved as `{ "$": tag, "value": … }`, and docs/record.md lists the
// tags. Nothing depends on the order of keys, because databases reorder them.

type Fields = Record<string, JsonValue>;
type Tagged = { $: string; value: JsonValue; class?: string; shared?: JsonValue[] };

/** A placeholder in a revived record for a value that could not be saved, such as a function, a promise or a socket. */
export class Unstorable {
  /** What the value was, such as `function` or `Socket`, or why it could not be saved. */
  readonly description: string;

  constructor(description: string) {
    this.description = description;
  }
}

const tagged = ($: string, value: JsonValue = null): Tagged => ({ $, value });

const HIDES_NOTHING = Symbol.for('onrecord.v1.hidesNothing');

/**
 * Marks a record's or an entry's `toJSON` as hiding nothing. Such an object is then saved field by field, with its
 * types.
 */
export function hidingNothing<ToJson extends object>(toJSON: ToJson): ToJson {
  return Object.assign(toJSON, { [HIDES_NOTHING]: true });
}

/** Whether a plain object may have a `toJSON` that keeps something from the model, and so from a saved record. */
export function hidesFields(value: object): boolean {
  const toJSON = peek(value, 'toJSON');
  return typeof toJSON === 'function' && !(HIDES_NOTHING in toJSON) && !isMarked(value);
}

const unreadable = (error: unknown): Unstorable => new Unstorable(`unreadable (${classOf(error)})`);

const leftOut = new WeakMap<object, readonly unknown[]>();

/**
 * Returns the requests and headers that `saveValue` left out of `saved`. Redaction reads them, because a secret in a
 * header may also appear in the saved value.
 */
export function leftOutOf(saved: unknown): readonly unknown[] {
  return leftOut.get(saved as object) ?? [];
}

/** Works breadth first, because linked rows can form a chain that would overflow the stack. */
class Encoder {
  readonly #unfilled: (() => void)[] = [];
  readonly #nodes = new Map<object, JsonValue>();
  readonly #shared = new Map<JsonValue, number>();
  readonly #leftOut: unknown[] = [];
  readonly #keepsFields: boolean;

  constructor(keepsFields: boolean) {
    this.#keepsFields = keepsFields;
  }

  encodeRoot(value: unknown): JsonValue {
    const root = this.#encode(value, 0);
    // An array's iterator also visits what is added on the way.
    for (const fill of this.#unfilled) fill();
    const saved = this.#shared.size === 0 ? root : this.#graph(root);
    if (this.#leftOut.length > 0) leftOut.set(saved as object, this.#leftOut);
    return saved;
  }

  #graph(root: JsonValue): JsonValue {
    const shared = [...this.#shared.keys()].map((node) => this.#linkInside(node));
    return { ...tagged('graph', this.#link(root)), shared };
  }

  // An object is only known to be shared on its second visit, so its first place is replaced afterwards.
  #link(node: JsonValue): JsonValue {
    const index = this.#shared.get(node);
    return index === undefined ? this.#linkInside(node) : tagged('ref', index);
  }

  #linkInside(node: JsonValue): JsonValue {
    if (typeof node !== 'object' || node === null) return node;
    if (Array.isArray(node)) return node.map((item) => this.#link(item));
    return Object.fromEntries(Object.entries(node).map(([key, item]) => [key, this.#link(item as JsonValue)]));
  }

  #encode(value: unknown, depth: number): JsonValue {
    switch (typeof value) {
      case 'string':
      case 'boolean':
        return value;
      case 'number':
        if (Object.is(value, -0)) return tagged('number', '-0');
        return Number.isFinite(value) ? value : tagged('number', String(value));
      case 'bigint':
        return tagged('bigint', String(value));
      case 'undefined':
        return tagged('undefined');
      case 'symbol':
      case 'function':
        return tagged('unstorable', typeof value);
    }
    if (value === null) return null;
    const node = this.#nodes.get(value as object);
    if (node !== undefined) {
      if (!this.#shared.has(node)) this.#shared.set(node, this.#shared.size);
      return tagged('ref', this.#shared.get(node));
    }
    if (depth > MAX_DEPTH) return tagged('unstorable', 'nested too deeply');
    try {
      return this.#encodeObject(value as object, depth + 1);
    } catch (error) {
      return tagged('unstorable', unreadable(error).description);
    }
  }

  #errorEntries(error: Error): [string, unknown][] {
    const keys = new Set(['name', 'message', ...Object.getOwnPropertyNames(error)]);
    return readFields(error, unreadable, [...keys]).map(([key, item]) => {
      if (key === 'name') return [key, nameOf(error)];
      // A revived error's message is read as text.
      if (key === 'message' && item instanceof Unstorable) return [key, `[${item.description}]`];
      // A provider's error holds the whole request again, which would make a run with many retries quadratic.
      if (key === 'requestBodyValues') return [key, new Unstorable('the request body')];
      if (this.#keepsFields || !isFailedRequest(key, item)) return [key, item];
      this.#leftOut.push(item);
      return [key, new Unstorable('Request')];
    });
  }

  #encodeObject(value: object, depth: number): JsonValue {
    const items = (tag: string | undefined, source: Iterable<unknown>): JsonValue => {
      const parts = [...source];
      const list: JsonValue[] = [];
      const node = tag ? tagged(tag, list) : list;
      this.#nodes.set(value, node);
      this.#unfilled.push(() => {
        for (const item of parts) list.push(this.#encode(item, depth));
      });
      return node;
    };
    const fields = (head: Omit<Tagged, 'value'> | undefined, entries: [string, unknown][]): JsonValue => {
      const record: Fields = {};
      const node = head ? { ...head, value: record } : record;
      this.#nodes.set(value, node);
      this.#unfilled.push(() => {
        for (const [key, item] of entries) put(record, key, this.#encode(item, depth));
      });
      return node;
    };
    const plain = (source: object): JsonValue => {
      const misleading = Object.hasOwn(source, '$') || (looksMarked(source) && !isMarked(source));
      return fields(misleading ? { $: 'object' } : undefined, readFields(source, unreadable));
    };

    const kind = kindOf(value);
    const plumbing = kind === 'plain' && this.#keepsFields ? undefined : plumbingIn(value, kind);
    if (plumbing) {
      if (plumbing.leftOut) this.#leftOut.push(plumbing.leftOut);
      return 'name' in plumbing ? tagged('unstorable', plumbing.name) : plain(plumbing.fields);
    }
    const hides = kind === 'instance' || (kind === 'plain' && !this.#keepsFields && hidesFields(value));
    const data = hides ? jsonFormOf(value) : value;
    if (data !== value) {
      const node = this.#encode(data, depth);
      // Each call of `toJSON` may give a new object, so a row that is met again is known only by its instance.
      const own = this.#nodes.get(data as object);
      if (own !== undefined) this.#nodes.set(value, own);
      return node;
    }

    switch (kind) {
      case 'array':
        return items(undefined, value as unknown[]);
      case 'set':
        return items('set', value as Set<unknown>);
      case 'map':
        return items('map', value as Map<unknown, unknown>);
      case 'plain':
        return plain(value);
      case 'date':
        return tagged('date', (value as Date).toJSON());
      case 'decimal':
        return tagged('decimal', decimalOf(value).toExponential());
      case 'temporal':
        return tagged(tagOf(value), String(value));
      case 'url':
        return tagged('url', String(value));
      case 'regexp':
        return tagged('regexp', [(value as RegExp).source, (value as RegExp).flags]);
      case 'bytes':
        return {
          ...tagged('bytes', base64Of(value as ArrayBuffer)),
          class: Buffer.isBuffer(value) ? 'Buffer' : tagOf(value),
        };
      case 'error':
        return fields({ $: 'error' }, this.#errorEntries(value as Error));
      case 'instance': {
        if (value instanceof Unstorable) return tagged('unstorable', value.description);
        const entries = readFields(value, unreadable);
        const opaque = entries.length === 0 || tagOf(value) !== 'Object' || Object.hasOwn(value, '_events');
        return opaque ? tagged('unstorable', classOf(value)) : fields({ $: 'object', class: classOf(value) }, entries);
      }
    }
  }
}

const ERROR_CLASSES = [TypeError, RangeError, SyntaxError, ReferenceError, URIError, EvalError];
const HIDDEN_ERROR_KEYS = ['name', 'message', 'stack', 'cause'];
const VIEW_CLASS = /^(?:(?:Big)?(?:Int|Uint|Float)\d+(?:Clamped)?Array|DataView)$/;

function reviveBytes(base64: string, className: string | undefined): unknown {
  const bytes = Buffer.from(base64, 'base64');
  if (className === 'Buffer') return bytes;
  const { buffer } = new Uint8Array(bytes);
  const View: unknown = className && VIEW_CLASS.test(className) && Reflect.get(globalThis, className);
  return typeof View === 'function' ? Reflect.construct(View, [buffer]) : buffer;
}

class Reviver {
  #shared: JsonValue[] = [];
  readonly #revived = new Map<JsonValue, unknown>();
  /**
   * The work of filling each new object. It is deferred, because a long chain of linked rows would overflow the stack.
   */
  readonly #unfilled: (() => void)[] = [];

  reviveRoot(json: JsonValue): unknown {
    const root = this.revive(json);
    for (const fill of this.#unfilled) fill();
    return root;
  }

  revive(node: JsonValue): unknown {
    if (typeof node !== 'object' || node === null) return node;
    if (Array.isArray(node)) return this.#list(node, node);
    if (!Object.hasOwn(node, '$')) {
      const fields = this.#fields(node, node as Fields);
      return looksMarked(node) ? vouchFor(fields) : fields;
    }
    const { $: tag, value, class: className, shared } = node as Tagged;
    const text = value as string;
    switch (tag) {
      case 'undefined':
        return undefined;
      case 'number':
        return Number(text);
      case 'bigint':
        return BigInt(text);
      case 'decimal':
        return new Decimal(text);
      case 'date':
        return new Date(text ?? Number.NaN);
      case 'url':
        return new URL(text);
      case 'regexp':
        return new RegExp(...(value as [string, string]));
      case 'bytes':
        return reviveBytes(text, className);
      case 'unstorable':
        return new Unstorable(text);
      case 'object':
        return this.#fields(node, value as Fields);
      case 'set':
        return this.#set(node, value as JsonValue[]);
      case 'map':
        return this.#map(node, value as [JsonValue, JsonValue][]);
      case 'error':
        return this.#error(node, value as Fields);
      case 'graph':
        this.#shared = shared ?? [];
        return this.revive(value);
      case 'ref': {
        const target = this.#shared[value as number];
        if (target === undefined)
          throw new TypeError(
            `A saved value refers to shared part ${text}, which is missing. The saved JSON was edited or damaged, so load an intact copy.`,
          );
        return this.#revived.get(target) ?? this.revive(target);
      }
    }
    const type: unknown = String(tag).startsWith('Temporal.') && Reflect.get(Temporal, tag.slice('Temporal.'.length));
    if (typeof type !== 'function') {
      const fix = 'If a newer release of onrecord saved it, upgrade. Otherwise the saved JSON was edited or damaged.';
      throw new TypeError(`A saved value has the unknown tag ${JSON.stringify(tag)}. ${fix}`);
    }
    return (type as unknown as { from(text: string): unknown }).from(text);
  }

  #later<T>(node: JsonValue, target: T, fill: () => void): T {
    this.#revived.set(node, target);
    this.#unfilled.push(fill);
    return target;
  }

  #list(node: JsonValue, items: JsonValue[]): unknown[] {
    const list: unknown[] = [];
    return this.#later(node, list, () => {
      for (const item of items) list.push(this.revive(item));
    });
  }

  #set(node: JsonValue, items: JsonValue[]): Set<unknown> {
    const set = new Set();
    return this.#later(node, set, () => {
      for (const item of items) set.add(this.revive(item));
    });
  }

  #map(node: JsonValue, entries: [JsonValue, JsonValue][]): Map<unknown, unknown> {
    const map = new Map();
    return this.#later(node, map, () => {
      for (const [key, item] of entries) map.set(this.revive(key), this.revive(item));
    });
  }

  #fields(node: JsonValue, fields: Fields): object {
    const target: Record<string, unknown> = {};
    return this.#later(node, target, () => {
      for (const [key, item] of Object.entries(fields)) put(target, key, this.revive(item));
    });
  }

  #error(node: JsonValue, fields: Fields): Error {
    const error = new (ERROR_CLASSES.find(({ name }) => name === fields.name) ?? Error)();
    delete error.stack;
    return this.#later(node, error, () => {
      for (const [key, item] of Object.entries(fields)) {
        const enumerable = !HIDDEN_ERROR_KEYS.includes(key);
        Object.defineProperty(error, key, { value: this.revive(item), enumerable, writable: true, configurable: true });
      }
    });
  }
}

/** Converts any value to JSON that `reviveValue` can restore, including its types and cycles. Never throws. */
export function saveValue(value: unknown): JsonValue {
  return new Encoder(false).encodeRoot(value);
}

/**
 * Like `saveValue`, but a plain object keeps the fields that its `toJSON` hides. Use it for data that code will use
 * again.
 */
export function saveAllFields(value: unknown): JsonValue {
  return new Encoder(true).encodeRoot(value);
}

/** Restores what `saveValue` wrote. An instance of a user's class comes back as a plain object. */
export function reviveValue(json: JsonValue): unknown {
  return new Reviver().reviveRoot(json);
}
