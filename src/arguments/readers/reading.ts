import { lazyPattern } from '../../values/lazy-pattern.js';
import { shorten } from '../../values/shorten.js';
import { ArgumentError, type ArgumentIssue, type ArgumentIssueCode, createIssue } from '../argument-error.js';
import { isContainer, JsonNumber } from '../json/exact-json.js';
import { plainText, writeJson } from '../json/exact-values.js';
import type { Limits } from '../limits.js';

/**
 * How a value was unwrapped to fit its type. For example, `quoted_number` means that `"5"` was read as `5`. Later
 * releases may add more kinds.
 */
export type CoercionKind =
  | 'quoted_number'
  | 'quoted_boolean'
  | 'quoted_json'
  | 'python_literal'
  | 'byte_order_mark'
  | 'code_fence'
  | 'no_arguments'
  | 'enum_case'
  | 'lone_value'
  | 'source_text'
  | 'text_as_null'
  | 'ignored_key'
  | 'raw_control_character'
  | 'trailing_comma'
  | 'unquoted_key'
  | 'doubled_braces'
  | 'extra_closer'
  | 'end_token'
  | 'empty_object_prefix'
  | 'wrapped_arguments'
  | 'wrapped_list'
  | 'indexed_object'
  | 'flattened_keys';

/** One change that was made to what the model sent so that it fits the schema, such as reading `"5"` as `5`. */
export interface Coercion {
  /** Where the value is, such as `lines[0].qty`. Empty for the arguments as a whole. */
  readonly path: string;
  /** How the value was unwrapped. */
  readonly kind: CoercionKind;
}

/** A decoded value, and the unwrapping that it needed. */
export interface Decoded<T> {
  readonly value: T;
  readonly coercions: readonly Coercion[];
  /** A note to send to the model with the call's result, because the model may have meant something else. */
  readonly notice?: string;
}

/** A problem whose path is not yet known. */
export class Problem {
  readonly code: ArgumentIssueCode;
  readonly expected: string;
  /** The received value, or `Words` that describe it. It is formatted late, because a union discards most problems. */
  readonly received: unknown;
  readonly advice: string | (() => string) | undefined;

  constructor(code: ArgumentIssueCode, expected: string, received: unknown, advice?: string | (() => string)) {
    this.code = code;
    this.expected = expected;
    this.received = received;
    this.advice = advice;
  }

  /** Converts the problem to an issue at `path`. Advice that is costly to compute is included only with `search`. */
  at(path: string, search = true): ArgumentIssue {
    const { code, expected } = this;
    const advice = typeof this.advice !== 'function' ? this.advice : search ? this.advice() : undefined;
    const received = this.received instanceof Words ? this.received.text : preview(this.received);
    return createIssue({ path, code, expected, received }, advice);
  }
}

/**
 * A problem with a value that could mean two things. Unlike other problems, it does not prove that this reading of the
 * enclosing value is wrong, so another reading does not win by default.
 */
export class Doubt extends Problem {}

/** A description, such as "more", to put in a message instead of the received value. */
export class Words {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** A kind of unwrapping as it is noted. `json_text` is the `source_text` of an array or object. */
type NotedKind = CoercionKind | 'json_text';

/** A coercion or a problem at a value, or the notes under one of its keys. Paths are only built at the end. */
export type Note = NotedKind | Problem | { readonly key: string | number; readonly notes: readonly Note[] };

/**
 * Decodes one value. It never throws and never changes `raw`. It returns `raw` itself if nothing needs to change, or
 * after it has noted a problem. Undefined means that the value is absent.
 */
export type Reader<T = unknown> = (raw: unknown, reading: Reading) => T;

/** The result of a trial read. It has no effect on the `Reading` until it is passed to `accept`. */
export interface Attempt {
  readonly value: unknown;
  readonly notes: readonly Note[];
  readonly failures: number;
  readonly changes: number;
  readonly conversions: number;
}

/** An array or object stops being read at this many problems, so that a refusal is cheap however large the input. */
export const MAX_ISSUES = 1000;

/** Only this many issues get a "Did you mean" search, since no message has room for more. */
const MAX_SEARCHES = 12;
const MAX_NAMED_PATHS = 5;
const PLAIN_KEY = lazyPattern(String.raw`^[\p{L}_$][\p{L}\p{N}_$-]*$`, 'u');
const NO_NOTES: readonly Note[] = [];
const NO_COERCIONS: readonly Coercion[] = Object.freeze([]);

/** The state of one decoding. */
export class Reading {
  readonly limits: Limits;
  /** Whether unquoted numbers may have been through a double on their way here. */
  readonly reprinted: boolean;
  /** Whether an array or object that is sent for a string is refused. */
  readonly refusesJsonForString: boolean;
  readonly notes: Note[] = [];
  failures = 0;
  /** How often the input did not fit as sent. */
  changes = 0;
  /** How often the input fitted but was converted to another type, such as a date's text to a `Date`. */
  conversions = 0;
  depth = 0;
  /** Above 0 while the current value may be read again by another reader. */
  branches = 0;
  /** Whether every number in the input, as it came, is known to be a short and plain one. */
  hasPlainNumbers = false;
  /** Set when a reader needed the source text of an array or object that has none. */
  missedSource = false;
  /** Set when a remembered value was used again, so that the result may hold it in two places. */
  reused = false;
  memory: Map<Reader, Map<unknown, Attempt>> | undefined = undefined;

  constructor(limits: Limits, reprinted: boolean, refusesJsonForString = false) {
    this.refusesJsonForString = refusesJsonForString;
    this.limits = limits;
    this.reprinted = reprinted;
  }

  /** Notes a piece of unwrapping at the current value. */
  coerce(kind: NotedKind): void {
    this.changes++;
    this.notes.push(kind);
  }

  /** Notes a problem at the current value. */
  report(problem: Problem): void {
    this.failures++;
    this.notes.push(problem);
  }

  /** Notes a problem that was found inside `raw`, and gives `raw` back. */
  reject(problem: Problem, raw: unknown): unknown {
    this.report(problem);
    return raw;
  }

  /** Notes that `raw` is refused, and gives it back. */
  refuse(code: ArgumentIssueCode, expected: string, raw: unknown, advice?: string | (() => string)): unknown {
    return this.reject(new Problem(code, expected, raw, advice), raw);
  }

  /** Notes that `raw` is not of the expected type, and gives it back. Null counts as missing. */
  mismatch(expected: string, raw: unknown): unknown {
    return this.refuse(raw === null || raw === undefined ? 'missing' : 'type', expected, raw);
  }

  /** Groups the notes made since `mark` under `key`. */
  nest(mark: number, key: string | number): void {
    if (this.notes.length > mark) this.notes.push({ key, notes: this.notes.splice(mark) });
  }

  /** Runs a reader as a trial, and leaves this reading unchanged. */
  attempt(read: Reader, raw: unknown): Attempt {
    const { failures, changes, conversions } = this;
    const mark = this.notes.length;
    const attempt = {
      value: read(raw, this),
      notes: this.notes.length > mark ? this.notes.splice(mark) : NO_NOTES,
      failures: this.failures - failures,
      changes: this.changes - changes,
      conversions: this.conversions - conversions,
    };
    this.failures = failures;
    this.changes = changes;
    this.conversions = conversions;
    return attempt;
  }

  /** Adds an attempt's notes and counts to this reading, and returns its value. */
  accept(attempt: Attempt): unknown {
    for (const note of attempt.notes) this.notes.push(note);
    this.failures += attempt.failures;
    this.changes += attempt.changes;
    this.conversions += attempt.conversions;
    return attempt.value;
  }

  /** The problems so far, with their paths. */
  issues(): ArgumentIssue[] {
    const issues: ArgumentIssue[] = [];
    visit(this.notes, '', (note, path) => {
      if (note instanceof Problem) issues.push(note.at(path, issues.length < MAX_SEARCHES));
      return issues.length < MAX_ISSUES;
    });
    return issues;
  }

  /** The coercions, with their paths. Throws an `ArgumentError` if there was any problem. */
  finish(): readonly Coercion[] {
    if (this.notes.length === 0) return NO_COERCIONS;
    if (this.failures > 0) throw new ArgumentError(this.issues());
    const coercions: Coercion[] = [];
    visit(this.notes, '', (kind, path) => {
      coercions.push({ path, kind: kind === 'json_text' ? 'source_text' : (kind as CoercionKind) });
      return true;
    });
    return coercions;
  }

  /** Returns `value` with its coercions and notice. Throws an `ArgumentError` if there was any problem. */
  conclude<T>(value: T): Decoded<T> {
    const coercions = this.finish();
    if (coercions.length === 0) return { value, coercions };
    const paths: string[] = [];
    visit(this.notes, '', (kind, path) => kind !== 'json_text' || paths.push(path) > 0);
    return paths.length === 0 ? { value, coercions } : { value, coercions, notice: jsonTextNotice(paths) };
  }
}

function jsonTextNotice(paths: readonly string[]): string {
  const named = paths.slice(0, MAX_NAMED_PATHS).map((path) => shorten(path, 120));
  const more = paths.length > named.length ? ` and ${paths.length - named.length} more` : '';
  const subject = paths.length === 1 ? `${named[0]} takes` : `${named.join(', ')}${more} each take`;
  return `Note: ${subject} a string. You sent an array or object, so the tool got its JSON text as one string.`;
}

/** Whether the value fitted as sent. */
export function fits(attempt: Attempt): boolean {
  return attempt.failures === 0 && attempt.changes === 0;
}

/** Whether an attempt found a `Doubt` at any depth. */
export function hasDoubt(attempt: Attempt): boolean {
  return attempt.failures > 0 && !visit(attempt.notes, '', (note) => !(note instanceof Doubt));
}

/** The path of a key or index under `path`. */
export function joinPath(path: string, key: string | number): string {
  if (typeof key === 'number') return `${path}[${key}]`;
  if (key.length > 100 || !PLAIN_KEY().test(key)) return `${path}[${JSON.stringify(shorten(key, 100))}]`;
  return path === '' ? key : `${path}.${key}`;
}

/** The start of a value's JSON, for a message. */
export function preview(value: unknown): string {
  if (value === undefined) return 'nothing';
  if (typeof value === 'function' || typeof value === 'symbol') return `a ${typeof value}`;
  const isJson = typeof value === 'string' || isContainer(value) || value instanceof JsonNumber;
  return shorten(isJson ? writeJson(value, 80) : plainText(value), 80);
}

function visit(
  notes: readonly Note[],
  path: string,
  see: (note: NotedKind | Problem, path: string) => boolean,
): boolean {
  return notes.every((note) =>
    typeof note === 'string' || note instanceof Problem
      ? see(note, path)
      : visit(note.notes, joinPath(path, note.key), see),
  );
}
