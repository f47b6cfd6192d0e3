import { ArgumentError } from '../argument-error.js';
import { type Limits, resolveLimits } from '../limits.js';
import { Problem, preview, Words } from '../readers/reading.js';
import { type ExactJson, JsonNumber, QuotedNumber, Source, setOwn } from './exact-json.js';
import { sameValue } from './exact-values.js';
import { unescapePython } from './python-string.js';
import { closingQuote, LARGE_TEXT, numberAt, plainNumberEnd, scanJson } from './scan-json.js';
import { cutOffProblem, depthProblem, problemOf, sizeProblem } from './text-problems.js';

/**
 * Parses strict JSON and loses nothing. A number whose spelling matters becomes a `JsonNumber`, and arrays and objects
 * remember their source text for `getStringArgument`; all else is as from `JSON.parse`.
 * Throws `ArgumentError` for malformed text, for a key that comes twice with different values, and past a limit.
 */
export function parseJson(text: string, limits?: Partial<Limits>): ExactJson {
  if (typeof text !== 'string') throw new TypeError('parseJson() takes the JSON text, as a string.');
  const resolved = resolveLimits(limits);
  const value = sizeProblem(text, resolved) ?? parseExactly(text, resolved);
  if (value instanceof Problem) throw new ArgumentError([value.at('')]);
  return value;
}

/** How a text is to be parsed. */
export interface ParseOptions {
  /** Read a Python literal instead of JSON. */
  readonly python?: boolean;
  /** The text came inside a string. */
  readonly quoted?: boolean;
  /** The depth at which the text's value will sit. */
  readonly depth?: number;
}

/** The value of a complete text, or the first problem with it. */
export function parseExactly(text: string, limits: Limits, options: ParseOptions = {}): ExactJson | Problem {
  try {
    // The scan finds a limit that is passed late in a large text many times sooner than building up to it would.
    if (text.length > LARGE_TEXT && !options.python) scanJson(text, limits, options.depth);
    return new Parser(text, limits, options).document();
  } catch (thrown) {
    return problemOf(thrown);
  }
}

const JSON_WORDS = [['true', true] as const, ['false', false] as const, ['null', null] as const];
const PYTHON_WORDS = [['True', true] as const, ['False', false] as const, ['None', null] as const];

/** Recursive descent. It throws a `Problem`, which is not an Error, because a stack trace would cost more than the parse. */
class Parser {
  private readonly text: string;
  private readonly limits: Limits;
  private readonly python: boolean;
  private readonly quoted: boolean;
  private depth: number;
  private at = 0;

  constructor(text: string, limits: Limits, { python = false, quoted = false, depth = 0 }: ParseOptions) {
    this.text = text;
    this.limits = limits;
    this.python = python;
    this.quoted = quoted;
    this.depth = depth;
  }

  document(): ExactJson {
    const value = this.value();
    if (this.peek() !== '') throw this.unexpected('the end of the text after one value');
    return value;
  }

  /** Skips white space and gives the next character, which is empty at the end. */
  private peek(): string {
    const { text } = this;
    for (; this.at < text.length; this.at++) {
      const code = text.charCodeAt(this.at);
      if (code !== 32 && code !== 10 && code !== 13 && code !== 9) return text[this.at] as string;
    }
    return '';
  }

  private value(): ExactJson {
    const next = this.peek();
    if (next === '"' || (this.python && next === "'")) return this.string(next);
    if (next === '{' || next === '[' || (this.python && next === '(')) {
      if (++this.depth > this.limits.maxDepth) throw depthProblem(this.limits);
      const start = this.at++;
      const container = next === '{' ? this.object() : this.list(next === '[' ? ']' : ')');
      this.depth--;
      return Source.attach(container, this.text.slice(start, ++this.at));
    }
    if (next === '-' || (next >= '0' && next <= '9')) return this.number();
    for (const [word, value] of this.python ? PYTHON_WORDS : JSON_WORDS) {
      if (!this.text.startsWith(word, this.at)) continue;
      this.at += word.length;
      return value;
    }
    throw this.unexpected('a value');
  }

  private object(): Record<string, ExactJson> {
    const object: Record<string, ExactJson> = {};
    if (this.peek() === '}') return object;
    do {
      const quote = this.peek();
      if (quote !== '"' && !(this.python && quote === "'")) throw this.unexpected('a key in double quotes');
      const key = this.string(quote);
      if (this.peek() !== ':') throw this.unexpected('":"');
      this.at++;
      const value = this.value();
      if (!Object.hasOwn(object, key)) setOwn(object, key, value);
      else if (!sameValue(object[key], value)) {
        throw new Problem('syntax', 'each key once', new Words(`${preview(key)} twice, with different values`));
      }
    } while (this.continues('}'));
    return object;
  }

  private list(close: string): ExactJson[] {
    const items: ExactJson[] = [];
    if (this.peek() === close) return items;
    do {
      items.push(this.value());
      // In Python, `(1)` is a number in parentheses and not a tuple.
      if (close === ')' && items.length === 1 && this.peek() !== ',') throw this.unexpected('","');
    } while (this.continues(close));
    return items;
  }

  /** After an item: steps over a comma and says whether another item follows. Otherwise it rests on `close`. */
  private continues(close: string): boolean {
    const next = this.peek();
    if (next === close) return false;
    if (next !== ',') throw this.unexpected(`"," or "${close}"`);
    this.at++;
    return !(this.python && this.peek() === close);
  }

  private string(quote: string): string {
    if (this.python) return this.pythonString(quote);
    const { text, at: open } = this;
    // A short string with nothing to unescape, as most keys are, is not worth a call of JSON.parse.
    for (let at = open + 1, stop = Math.min(text.length, open + 64); at < stop; at++) {
      const code = text.charCodeAt(at);
      if (code < 32 || code === 92 /* \ */) break;
      if (code !== 34 /* " */) continue;
      this.at = at + 1;
      return text.slice(open + 1, at);
    }
    const close = closingQuote(text, open);
    if (close < 0) throw cutOffProblem(text);
    try {
      const value: string = JSON.parse(text.slice(open, close + 1));
      this.at = close + 1;
      return value;
    } catch {
      throw this.unexpected('a string with valid escapes and no raw line break or tab');
    }
  }

  private pythonString(quote: string): string {
    const { text } = this;
    let close = this.at + 1;
    for (; text[close] !== quote; close += text[close] === '\\' ? 2 : 1) {
      if (close >= text.length) throw cutOffProblem(text);
      if (text[close] === '\n' || text[close] === '\r') throw this.unexpected('a string on one line');
    }
    const value = unescapePython(text.slice(this.at + 1, close));
    if (value === undefined) throw this.unexpected('a string with valid escapes');
    this.at = close + 1;
    return value;
  }

  private number(): number | JsonNumber {
    const { text, at: start } = this;
    const end = plainNumberEnd(text, start, this.limits);
    if (end > 0) {
      this.at = end;
      const spelling = text.slice(start, end);
      return this.quoted && spelling.includes('.') ? new QuotedNumber(spelling) : Number(spelling);
    }
    const spelling = numberAt(text, start, this.limits);
    if (spelling === undefined) throw this.unexpected('a number');
    this.at += spelling.length;
    return this.quoted ? new QuotedNumber(spelling) : new JsonNumber(spelling);
  }

  private unexpected(expected: string): Problem {
    const { text, at } = this;
    if (at >= text.length) return cutOffProblem(text);
    const received = `${JSON.stringify(text.slice(at, at + 24))} at character ${at + 1}`;
    return new Problem('syntax', `valid JSON, with ${expected}`, new Words(received));
  }
}
