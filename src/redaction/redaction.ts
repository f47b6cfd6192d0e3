import { type FieldTable, mapFields } from '../diagnostics/record/fields.js';
import { checkKeys } from '../values/check-options.js';
import { classOf } from '../values/errors.js';
import { replaceSpans, type Span } from '../values/json-tokens.js';
import type { JsonValue } from '../values/json-value.js';
import { leftOutOf, saveAllFields } from '../values/saved-value.js';
import { type ByteTests, holdSecret, withoutSecretBytes } from './bytes-in-text.js';
import { findThroughEscapes } from './escapes.js';
import { cutOffValue, REDACTED, rewriteStrings, withoutExcerpts } from './json-in-text.js';
import { KnownSecrets } from './known-secrets.js';
import { type Rules, ValueRedaction } from './redact-values.js';
import { SecretFields } from './secret-fields.js';

/**
 * A rule that finds secrets, which are then stored or exported as `[redacted]`.
 * - A string hides that secret, even when it is escaped, inside bytes or cut short. An empty string or undefined is
 *   skipped, so you can pass an environment variable that may be unset.
 * - A regular expression hides each match.
 * - `{ field }` hides the value of every field with that name, in any letter case, including inside JSON text. It also
 *   hides copies of that value in what is written afterwards.
 * - A function receives each text and returns what to write instead. It may receive its own output again. If it throws,
 *   the whole text becomes `[redaction failed]`.
 */
export type RedactionRule = string | RegExp | { readonly field: string } | ((text: string) => string) | undefined;

/** The `redact` option: one rule or several. */
export type Redact = RedactionRule | readonly RedactionRule[];

function withoutMatches(text: string, pattern: RegExp): string {
  const find = (reading: string): Span[] =>
    [...reading.matchAll(pattern)].flatMap(({ 0: match, index }) =>
      match ? { start: index, end: index + match.length } : [],
    );
  return replaceSpans(text, findThroughEscapes(text, find), () => REDACTED);
}

/** Applies a `redact` option to the pieces of a record. It never changes what it is given, and never throws. */
export class Redactor {
  readonly #known = new KnownSecrets();
  /** By the function or the pattern's text, so that a rule which is given twice applies once. */
  readonly #rewrites = new Map<unknown, (text: string) => string>();
  #fields: SecretFields | undefined;
  #isAtWork = false;
  #warned = false;

  readonly #remember = (value: string): void => this.#known.remember(value);
  readonly #byteTests: ByteTests = {
    inBytes: (bytes) => this.#known.areIn(bytes),
    inText: (text) => this.#text(text) !== text,
  };

  /** @throws TypeError if a rule is none of those that `RedactionRule` lists. */
  constructor(redact: Redact) {
    for (const rule of [redact].flat()) {
      if (rule === undefined || rule === '') continue;
      if (typeof rule === 'object' && !(rule instanceof RegExp)) checkKeys('A rule in `redact`', rule, { field: 1 });
      if (typeof rule === 'string') this.#known.list(rule);
      else if (typeof rule === 'function') this.#rewrites.set(rule, rule);
      else if (rule instanceof RegExp) {
        const everywhere = new RegExp(rule.source, `${rule.flags.replace(/[gy]/g, '')}g`);
        this.#rewrites.set(String(everywhere), (text) => withoutMatches(text, everywhere));
      } else if (typeof rule?.field === 'string' && rule.field) this.#addFields([rule.field.toLowerCase()]);
      else throw new TypeError('Each rule in `redact` must be a string, a RegExp, { field: name } or a function.');
    }
  }

  /** Applies another redactor's rules too, from now on. */
  include(other: Redactor): void {
    for (const secret of other.#known.listed) this.#known.list(secret);
    for (const [rule, rewrite] of other.#rewrites) this.#rewrites.set(rule, rewrite);
    if (other.#fields) this.#addFields(other.#fields.names);
  }

  /** False if there is no rule, so that a caller can skip the work. */
  get active(): boolean {
    return this.#known.listed.size + this.#rewrites.size > 0 || this.remembers;
  }

  /** Whether there is a `{ field }` rule. If so, one part of a record can reveal a secret that another part repeats. */
  get remembers(): boolean {
    return this.#fields !== undefined;
  }

  /**
   * Redacts several pieces together: a secret found in any piece is hidden in all of them, whatever their order.
   * @param work Redacts the pieces with this redactor. It runs a second time if the first pass found a new secret.
   */
  together<Result>(work: () => Result): Result {
    if (this.#isAtWork) return work();
    this.#known.trim();
    const { version } = this.#known;
    this.#isAtWork = true;
    try {
      const result = work();
      return this.#known.version === version ? result : work();
    } finally {
      this.#isAtWork = false;
    }
  }

  /** Redacts any text. If a rule throws, the whole text is withheld. */
  text(text: string): string {
    return this.active ? this.together(() => this.#text(text)) : text;
  }

  /** Redacts plain JSON: its strings, its numbers and its keys. A number that is hit becomes a string. */
  json(value: JsonValue): JsonValue {
    return this.active ? this.together(() => this.#values().json(value)) : value;
  }

  /**
   * Redacts the JSON form of a call, a completion or a run's head, so that it still revives. A typed value that is hit
   * becomes a string. Messages keep their roles, part types and ids.
   */
  entry<Json extends object>(json: Json, table: FieldTable): Json {
    if (!this.active) return json;
    const redacted = this.together(() =>
      mapFields<Json>(json, table, (value, kind) => {
        if (kind === 'value' || kind === 'result') return this.#saved(value as JsonValue);
        // Among a request's messages, a number points into an earlier request.
        if (kind === 'safe' || typeof value === 'number') return value;
        return kind === 'text' ? this.#text(value as string) : this.#values().part(value as JsonValue);
      }),
    );
    return { ...json, ...redacted };
  }

  #saved(value: JsonValue): JsonValue {
    // A request's headers are not saved, but the saved error or data may quote one. So learn their secrets first.
    if (this.remembers) for (const part of leftOutOf(value)) this.#values().saved(saveAllFields(part));
    return this.#values().saved(value);
  }

  #addFields(names: Iterable<string>): void {
    this.#fields = new SecretFields([...(this.#fields?.names ?? []), ...names], this.#remember);
  }

  #values(): ValueRedaction {
    const rules: Rules = {
      fields: this.#fields,
      text: (text) => this.#text(text),
      hits: (bytes) => holdSecret(bytes, this.#byteTests) || this.#byteTests.inText(bytes.toString()),
      remember: this.#remember,
    };
    return new ValueRedaction(rules);
  }

  #text(text: string): string {
    if (text === '') return text;
    try {
      return this.#rewrite(text);
    } catch (error) {
      // The error's own message could quote the text.
      const message = `A redaction rule failed with ${classOf(error)}, so the whole text was replaced with "[redaction failed]". Check that each function in \`redact\` returns a string and never throws.`;
      if (!this.#warned) process.emitWarning(message, 'OnrecordRedactionWarning');
      this.#warned = true;
      return '[redaction failed]';
    }
  }

  #rewrite(text: string): string {
    const fields = this.#fields;
    let result = withoutExcerpts(text);
    if (fields) result = fields.hideValues(result);
    result = rewriteStrings(result, fields?.hint, (inner) => this.#rewrite(inner));
    if (fields) result = fields.hideEscapedValues(result);
    result = this.#known.hideIn(result);
    for (const rewrite of this.#rewrites.values()) {
      result = rewrite(result);
      if (typeof result !== 'string') throw new TypeError('A redaction function must return a string.');
    }
    // A pattern or a function may need all of a secret to recognise it.
    const unfinished = this.#rewrites.size > 0 ? cutOffValue(result) : '';
    if (unfinished) {
      this.#known.rememberCutOff(unfinished);
      result = result.slice(0, -unfinished.length) + REDACTED;
    }
    // This comes last. It could remove one part of a secret such as a JWT, and then no rule would recognise the rest.
    return withoutSecretBytes(result, this.#byteTests);
  }
}
