import { Decimal } from '../values/decimal.js';
import type { JsonValue } from '../values/json-value.js';
import { toPlainText } from '../values/plain-json.js';
import { REDACTED } from './json-in-text.js';
import type { SecretFields } from './secret-fields.js';

type Fields = { readonly [key: string]: JsonValue };

/** How the rules treat the leaves of a value: field names, text and bytes. */
export interface Rules {
  readonly fields: SecretFields | undefined;
  text(text: string): string;
  hits(bytes: Buffer): boolean;
  /** Called with each string and number in a secret field. */
  remember(value: string): void;
}

/** The fields of messages and their parts that give them their structure. */
const STRUCTURE = new Set(['role', 'type', 'toolCallId', 'toolName', 'approvalId', 'approved', 'mediaType']);

/** Their other fields. These names are not the user's, so no rule applies to the names themselves. */
const CONTENT = new Set(
  'content text image data url filename kind input output value reason by providerOptions providerExecuted'.split(' '),
);

const isFields = (value: JsonValue | undefined): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The bytes of what `JSON.stringify` makes of a Buffer. */
function bufferIn({ type, data }: Fields): Buffer | undefined {
  return type === 'Buffer' && Array.isArray(data) ? Buffer.from(data as number[]) : undefined;
}

/** The text that the model sees for a saved scalar, such as a bigint or a date. */
function textOf({ $: tag, value }: Fields): string {
  return tag === 'decimal' ? toPlainText(new Decimal(value as string)) : String(value);
}

/** Applies rules to every part of one value, in any of the three forms that a record holds values in. */
export class ValueRedaction {
  readonly #rules: Rules;
  /** The objects that a saved value refers to by number. */
  #shared: readonly JsonValue[] = [];
  readonly #rememberedShared = new Set<JsonValue>();

  constructor(rules: Rules) {
    this.#rules = rules;
  }

  /** Plain JSON. */
  json(value: JsonValue): JsonValue {
    return this.#walk(value, (fields) => this.#object(fields, false));
  }

  /** What `saveValue` wrote. */
  saved(value: JsonValue): JsonValue {
    return this.#walk(value, (fields) =>
      Object.hasOwn(fields, '$') ? this.#tagged(fields) : this.#object(fields, true),
    );
  }

  /** A message, or a part of one. */
  part(part: JsonValue): JsonValue {
    return this.#walk(part, (fields) => {
      const entries = Object.entries(fields).flatMap(([key, item]) => {
        if (STRUCTURE.has(key) && typeof item !== 'object') return [[key, item]];
        if (!CONTENT.has(key)) return Object.entries(this.#entries({ [key]: item }, false));
        const nested = key === 'content' || key === 'output' || (key === 'value' && fields.type === 'content');
        return [[key, nested ? this.part(item) : this.json(item)]];
      });
      return Object.fromEntries(entries);
    });
  }

  #walk(value: JsonValue, onFields: (fields: Fields) => JsonValue): JsonValue {
    if (typeof value === 'string') return this.#rules.text(value);
    if (typeof value === 'number') return this.#unlessHit(value, String(value));
    if (Array.isArray(value)) return value.map((item) => this.#walk(item, onFields));
    return isFields(value) ? onFields(value) : value;
  }

  #unlessHit(value: JsonValue, text: string): JsonValue {
    const redacted = this.#rules.text(text);
    return redacted === text ? value : redacted;
  }

  #object(fields: Fields, isSaved: boolean): JsonValue {
    const bytes = bufferIn(fields);
    return bytes && this.#rules.hits(bytes) ? REDACTED : this.#entries(fields, isSaved);
  }

  #entries(fields: Fields, isSaved: boolean): Fields {
    const secret = this.#rules.fields;
    const redacted = new Map<string, JsonValue>();
    for (const [key, item] of Object.entries(fields)) {
      const name = this.#rules.text(key);
      const free = redacted.has(name) ? `${name} ${redacted.size}` : name;
      if (secret?.has(key)) redacted.set(free, this.#withhold(item, isSaved));
      // An argument's issue quotes its value.
      else if (key === 'received' && item !== 'nothing' && secret?.isOnPath(fields.path)) redacted.set(free, REDACTED);
      else redacted.set(free, isSaved ? this.saved(item) : this.json(item));
    }
    return Object.fromEntries(redacted);
  }

  /** Remembers all that a secret field holds, and gives what to write in its place. */
  #withhold(value: JsonValue, isSaved: boolean): string {
    const { remember } = this.#rules;
    const parts = [value];
    // An array's iterator also visits what is added on the way.
    for (const part of parts) {
      if (typeof part === 'string' || typeof part === 'number') remember(String(part));
      else if (isSaved && isFields(part) && Object.hasOwn(part, '$'))
        for (const each of this.#partsOf(part)) parts.push(each);
      else if (typeof part === 'object' && part !== null)
        for (const each of Object.values(part)) parts.push(each as JsonValue);
    }
    return REDACTED;
  }

  #partsOf(node: Fields): JsonValue[] {
    const value = node.value as JsonValue;
    switch (node.$) {
      case 'undefined':
      case 'unstorable':
      case 'number':
        return [];
      case 'ref':
        if (this.#rememberedShared.has(value)) return [];
        this.#rememberedShared.add(value);
        return [this.#shared[value as number] ?? null];
      case 'object':
      case 'error':
        return Object.values(value as Fields);
      case 'set':
        return value as JsonValue[];
      case 'map':
        return (value as JsonValue[][]).map(([, item = null]) => item);
      case 'bytes':
        return [value, Buffer.from(value as string, 'base64').toString()];
      default:
        return [textOf(node)];
    }
  }

  #tagged(node: Fields): JsonValue {
    const value = node.value as JsonValue;
    switch (node.$) {
      case 'ref':
      case 'undefined':
      case 'unstorable':
        return node;
      case 'object':
      case 'error':
        return { ...node, value: this.#entries(value as Fields, true) };
      case 'set':
        return { ...node, value: this.saved(value) };
      case 'map': {
        const pairs = (value as JsonValue[][]).map(([key = null, item = null]) =>
          this.#rules.fields?.has(key) ? [key, this.#withhold(item, true)] : this.saved([key, item]),
        );
        return { ...node, value: pairs };
      }
      case 'graph':
        return this.#graph(node);
      case 'bytes':
        // The model is told bytes as base64, so the rules must agree on the two, also where the secret is that base64.
        return this.#rules.hits(Buffer.from(value as string, 'base64')) ||
          this.#unlessHit(node, value as string) !== node
          ? REDACTED
          : node;
      default:
        return this.#unlessHit(node, textOf(node));
    }
  }

  // A shared object that only withheld fields referred to must not stay behind in the table of shared objects.
  #graph(node: Fields): JsonValue {
    this.#shared = node.shared as JsonValue[];
    const shared: JsonValue[] = this.#shared.map(() => null);
    const reached = new Set<number>();
    const follow = (item: JsonValue): JsonValue => {
      const redacted = this.saved(item);
      for (const [, index] of JSON.stringify(redacted).matchAll(/\{"\$":"ref","value":(\d+)\}/g))
        reached.add(Number(index));
      return redacted;
    };
    const value = follow(node.value as JsonValue);
    for (const index of reached) shared[index] = follow(this.#shared[index] ?? null);
    return { ...node, value, shared };
  }
}
