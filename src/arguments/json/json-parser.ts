import type { Limits } from '../limits.js';
import { Problem, preview, Words } from '../readers/reading.js';
import { type ExactJson, JsonNumber, QuotedNumber, Source, setOwn } from './exact-json.js';
import { sameValue } from './exact-values.js';
import { closingQuote, numberAt, plainNumberEnd } from './scan-json.js';
import { cutOffProblem, depthProblem } from './text-problems.js';

/** How a text is to be parsed. */
export interface ParseOptions {
  /** The text came inside a string. */
  readonly quoted?: boolean;
  /** The depth at which the text's value will sit. */
  readonly depth?: number;
}

const WORDS = [['true', true] as const, ['false', false] as const, ['null', null] as const];
const ESCAPE_IT = String.raw`Write each backslash as \\, each line break as \n and each tab as \t.`;

/**
 * A recursive-descent parser for strict JSON. It throws a `Problem` and not an Error, because a stack trace would cost
 * more than the parse.
 */
export class JsonParser {
  protected readonly text: string;
  protected at = 0;
  private readonly limits: Limits;
  private readonly quoted: boolean;
  private depth: number;

  constructor(text: string, limits: Limits, { quoted = false, depth = 0 }: ParseOptions) {
    this.text = text;
    this.limits = limits;
    this.quoted = quoted;
    this.depth = depth;
  }

  /** The value of the whole text. */
  document(): ExactJson {
    const value = this.value();
    this.end();
    return value;
  }

  protected end(): void {
    if (this.peek() !== '') throw this.unexpected('the end of the text after one value');
  }

  /** Skips white space and gives the next character, which is empty at the end. */
  protected peek(): string {
    const { text } = this;
    for (; this.at < text.length; this.at++) {
      const code = text.charCodeAt(this.at);
      if (code !== 32 && code !== 10 && code !== 13 && code !== 9) return text[this.at] as string;
    }
    return '';
  }

  protected value(): ExactJson {
    const next = this.peek();
    if (next === '"') return this.string();
    if (next === '{' || next === '[') return this.container(next === '{' ? '}' : ']');
    if (next === '-' || (next >= '0' && next <= '9')) return this.number();
    for (const [word, value] of WORDS) {
      if (!this.text.startsWith(word, this.at)) continue;
      this.at += word.length;
      return value;
    }
    throw this.unexpected('a value');
  }

  /** The array or object that opens here and ends with `close`. */
  protected container(close: string): ExactJson {
    if (++this.depth > this.limits.maxDepth) throw depthProblem(this.limits);
    const start = this.at++;
    const container = close === '}' ? this.object() : this.list(close);
    this.depth--;
    return Source.attach(container, this.text.slice(start, ++this.at));
  }

  protected key(): string {
    if (this.peek() !== '"') throw this.unexpected('a key in double quotes');
    return this.string();
  }

  protected object(): Record<string, ExactJson> {
    const object: Record<string, ExactJson> = {};
    if (this.peek() === '}') return object;
    do {
      const key = this.key();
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

  /** Call after an item. Steps over a comma and returns true if another item follows. Otherwise it stops at `close`. */
  protected continues(close: string): boolean {
    const next = this.peek();
    if (next === close) return false;
    if (next !== ',') throw this.unexpected(`"," or "${close}"`);
    this.at++;
    return true;
  }

  protected string(): string {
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
      throw this.unexpected('a string with valid escapes and no raw line break or tab', ESCAPE_IT);
    }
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

  protected unexpected(expected: string, advice?: string): Problem {
    const { text, at } = this;
    if (at >= text.length) return cutOffProblem(text);
    const received = `${JSON.stringify(text.slice(at, at + 24))} at character ${at + 1}`;
    return new Problem('syntax', `valid JSON, with ${expected}`, new Words(received), advice);
  }
}
