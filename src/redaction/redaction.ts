import type { Message } from '../diagnostics/record/messages.js';
import { checkKeys } from '../values/check-options.js';
import { Decimal } from '../values/decimal.js';
import { classOf } from '../values/errors.js';
import type { JsonValue } from '../values/json-value.js';
import { toPlainText } from '../values/plain-json.js';
import { fieldKeyPattern, replaceFieldValues, rewriteEscapedStrings } from './json-in-text.js';
import { EncodedSecret } from './percent-encoded.js';

/**
 * One thing to keep out of what is written or exported.
 * - A string: that secret, also JSON-escaped or percent-encoded. An empty or undefined one (an unset variable) is skipped.
 * - A regular expression: each match.
 * - `{ field }`: the value of each field of that name, in any case, also inside JSON text; and its later echoes.
 * - A function: is given each text, and returns what to write in its place. It may be given its own output again.
 */
export type RedactionRule = string | RegExp | { readonly field: string } | ((text: string) => string) | undefined;

/** The `redact` option: one rule or several. */
export type Redact = RedactionRule | readonly RedactionRule[];

type Fields = { readonly [key: string]: JsonValue };

const REDACTED = '[redacted]';

// A short value such as "none" is more likely a word than a secret, and would blot out unrelated text.
const MIN_ECHO_LENGTH = 6;
const MAX_ECHOES = 256;
const MIN_SHORTENED_LENGTH = 12;

/** The fields of messages and their parts that give them their structure. */
const STRUCTURE = new Set(['role', 'type', 'toolCallId', 'toolName', 'approvalId', 'approved', 'mediaType']);

const isFields = (value: JsonValue | undefined): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

function spellingsOf(secret: string): string[] {
  const escaped = JSON.stringify(secret).slice(1, -1);
  // Going through bytes mends a lone surrogate, on which encodeURIComponent throws.
  return [...new Set([secret, escaped, encodeURIComponent(Buffer.from(secret).toString())])];
}

// An argument's issue quotes the start of a long value, which is most of a secret and yet does not match it.
function withoutShortened(text: string, secret: string): string {
  if (secret.length <= MIN_SHORTENED_LENGTH) return text;
  const shortened = new RegExp(`(${escapeRegExp(secret.slice(0, MIN_SHORTENED_LENGTH))}[^…]{0,300})…`, 'g');
  return text.replace(shortened, (whole, start: string) =>
    spellingsOf(secret).some((spelling) => spelling.startsWith(start)) ? REDACTED : whole,
  );
}

/** Applies a `redact` option to the pieces of a record. It never changes what it is given, and never throws. */
export class Redactor {
  readonly #secrets = new Set<string>();
  /** By the function or the pattern's text, so that a rule which is given twice applies once. */
  readonly #rewrites = new Map<unknown, (text: string) => string>();
  readonly #fields = new Set<string>();
  readonly #echoes = new Set<string>();
  #fieldKey: RegExp | undefined;
  #known: RegExp | undefined;
  /** The secrets and echoes that #known was made from, longest first. */
  #encoded = new Map<string, EncodedSecret | undefined>();
  #warned = false;

  /** @throws TypeError if a rule is none of those that `RedactionRule` lists. */
  constructor(redact: Redact) {
    for (const rule of [redact].flat()) {
      if (rule === undefined || rule === '') continue;
      if (typeof rule === 'object' && !(rule instanceof RegExp)) checkKeys('A rule in `redact`', rule, { field: 1 });
      if (typeof rule === 'string') this.#secrets.add(rule);
      else if (typeof rule === 'function') this.#rewrites.set(rule, rule);
      else if (rule instanceof RegExp) {
        const everywhere = new RegExp(rule.source, `${rule.flags.replace(/[gy]/g, '')}g`);
        this.#rewrites.set(String(everywhere), (text) => text.replace(everywhere, (match) => match && REDACTED));
      } else if (typeof rule?.field === 'string' && rule.field) this.#fields.add(rule.field.toLowerCase());
      else throw new TypeError('Each rule in `redact` must be a string, a RegExp, { field: name } or a function.');
    }
  }

  /** Applies another redactor's rules too, from now on. */
  include(other: Redactor): void {
    for (const secret of other.#secrets) this.#secrets.add(secret);
    for (const [rule, rewrite] of other.#rewrites) this.#rewrites.set(rule, rewrite);
    for (const field of other.#fields) this.#fields.add(field);
    this.#fieldKey = undefined;
    this.#known = undefined;
  }

  /** False if there is no rule, so that a caller can skip the work. */
  get active(): boolean {
    return this.#secrets.size + this.#rewrites.size + this.#fields.size > 0;
  }

  /** Whether what it has been given can change what it does next, as with a `{ field }` rule. */
  get remembers(): boolean {
    return this.#fields.size > 0;
  }

  /** Redacts any text. If a rule throws, the whole text is withheld. */
  text(text: string): string {
    if (!this.active || text === '') return text;
    try {
      return this.#rewrite(text);
    } catch (error) {
      // The error's own message could quote the text.
      const message = `A redaction rule failed with ${classOf(error)}. The text that it was given is withheld.`;
      if (!this.#warned) process.emitWarning(message, 'OnrecordRedactionWarning');
      this.#warned = true;
      return '[redaction failed]';
    }
  }

  /** Redacts plain JSON: its strings, its numbers and its keys. A number that is hit becomes a string. */
  json(value: JsonValue): JsonValue {
    return this.active ? this.#walk(value, (fields) => this.#entries(fields, (item) => this.json(item))) : value;
  }

  /** Redacts what `saveValue` wrote, so that it still revives. A typed value that is hit becomes a string. */
  saved(value: JsonValue): JsonValue {
    if (!this.active) return value;
    return this.#walk(value, (fields) =>
      Object.hasOwn(fields, '$') ? this.#tagged(fields) : this.#entries(fields, (item) => this.saved(item)),
    );
  }

  /** Redacts a message's content, and keeps its roles, part types and ids. */
  message(message: Message): Message {
    return this.active ? (this.#part(message as unknown as JsonValue) as unknown as Message) : message;
  }

  #rewrite(text: string): string {
    let result = text;
    if (this.#fields.size > 0) {
      this.#fieldKey ??= fieldKeyPattern([...this.#fields].map(escapeRegExp).join('|'));
      result = replaceFieldValues(result, this.#fieldKey, (value) => this.#withhold(value));
    }
    result = rewriteEscapedStrings(result, (inner) => this.#rewrite(inner));
    if (this.#secrets.size + this.#echoes.size > 0) result = this.#withoutKnown(result);
    for (const rewrite of this.#rewrites.values()) {
      result = rewrite(result);
      if (typeof result !== 'string') throw new TypeError('A redaction function must return a string.');
    }
    return result;
  }

  #withoutKnown(text: string): string {
    if (!this.#known) {
      // Longest first, or a secret that begins with another would keep its tail.
      const longestFirst = (a: string, b: string): number => b.length - a.length;
      const secrets = [...this.#secrets, ...this.#echoes].sort(longestFirst);
      // The mark is among them, so that a short secret is not found inside one.
      const spellings = [REDACTED, ...secrets.flatMap(spellingsOf)];
      this.#known = new RegExp(spellings.sort(longestFirst).map(escapeRegExp).join('|'), 'g');
      this.#encoded = new Map(secrets.map((secret) => [secret, this.#encoded.get(secret)]));
    }
    let result = text;
    const escaped = /%[\da-f]{2}/i.test(text);
    if (escaped || text.includes('+')) {
      for (const [secret, made] of this.#encoded) {
        if (!escaped && !secret.includes(' ')) continue;
        const encoded = made ?? new EncodedSecret(secret);
        this.#encoded.set(secret, encoded);
        result = encoded.replaceIn(result, REDACTED);
      }
    }
    result = result.replace(this.#known, REDACTED);
    return result.includes('…') ? [...this.#encoded.keys()].reduce(withoutShortened, result) : result;
  }

  #withhold(value: JsonValue): string {
    const text = typeof value === 'number' ? String(value) : value;
    const memorable = typeof text === 'string' && text.length >= MIN_ECHO_LENGTH && text.length <= 4096;
    if (memorable && text !== REDACTED) {
      if (!this.#echoes.delete(text)) this.#known = undefined;
      this.#echoes.add(text);
      if (this.#echoes.size > MAX_ECHOES) this.#echoes.delete(this.#echoes.values().next().value as string);
    }
    return REDACTED;
  }

  #walk(value: JsonValue, onFields: (fields: Fields) => JsonValue): JsonValue {
    if (typeof value === 'string') return this.text(value);
    if (typeof value === 'number') return this.#unlessHit(value, String(value));
    if (Array.isArray(value)) return value.map((item) => this.#walk(item, onFields));
    return isFields(value) ? onFields(value) : value;
  }

  #unlessHit(value: JsonValue, text: string): JsonValue {
    const redacted = this.text(text);
    return redacted === text ? value : redacted;
  }

  #isSecretField(key: JsonValue | undefined): boolean {
    return typeof key === 'string' && this.#fields.has(key.toLowerCase());
  }

  #entries(fields: Fields, redact: (item: JsonValue) => JsonValue): Fields {
    const entries = Object.entries(fields);
    // First, so that an echo in an earlier field of the same object is caught.
    for (const [key, item] of entries) if (this.#isSecretField(key)) this.#withhold(item);
    const redacted = new Map<string, JsonValue>();
    for (const [key, item] of entries) {
      const name = this.text(key);
      const free = redacted.has(name) ? `${name} ${redacted.size}` : name;
      redacted.set(free, this.#isSecretField(key) ? REDACTED : redact(item));
    }
    return Object.fromEntries(redacted);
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
        return { ...node, value: this.#entries(value as Fields, (item) => this.saved(item)) };
      case 'set':
        return { ...node, value: this.saved(value) };
      case 'map': {
        const pairs = (value as JsonValue[][]).map((pair) =>
          this.#isSecretField(pair[0]) ? [pair[0] as string, this.#withhold(pair[1] ?? null)] : this.saved(pair),
        );
        return { ...node, value: pairs };
      }
      case 'graph':
        return this.#graph(node);
      case 'bytes':
        return this.#unlessHit(node, Buffer.from(value as string, 'base64').toString());
      case 'decimal':
        return this.#unlessHit(node, toPlainText(new Decimal(value as string)));
      default:
        return this.#unlessHit(node, String(value));
    }
  }

  // A shared object that only withheld fields referred to must not stay behind in the table of shared objects.
  #graph(node: Fields): JsonValue {
    const source = node.shared as JsonValue[];
    const shared: JsonValue[] = source.map(() => null);
    const reached = new Set<number>();
    const follow = (item: JsonValue): JsonValue => {
      const redacted = this.saved(item);
      for (const [, index] of JSON.stringify(redacted).matchAll(/\{"\$":"ref","value":(\d+)\}/g))
        reached.add(Number(index));
      return redacted;
    };
    const value = follow(node.value as JsonValue);
    for (const index of reached) shared[index] = follow(source[index] ?? null);
    return { ...node, value, shared };
  }

  #part(part: JsonValue): JsonValue {
    return this.#walk(part, (fields) => {
      const entries = Object.entries(fields).map(([key, item]) => {
        if (STRUCTURE.has(key)) return [key, item];
        const nested = key === 'content' || key === 'output' || (key === 'value' && fields.type === 'content');
        return [key, nested ? this.#part(item) : this.json(item)];
      });
      return Object.fromEntries(entries);
    });
  }
}
