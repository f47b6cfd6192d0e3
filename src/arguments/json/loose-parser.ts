import { lazyPattern } from '../../values/lazy-pattern.js';
import type { CoercionKind } from '../readers/reading.js';
import type { ExactJson } from './exact-json.js';
import { JsonParser } from './json-parser.js';
import { type StringTrait, unescapeLoosely } from './loose-string.js';
import { cutOffProblem } from './text-problems.js';

const PYTHON_WORDS = [['True', true] as const, ['False', false] as const, ['None', null] as const];
const BARE_KEY = lazyPattern(String.raw`[\p{L}_$][\p{L}\p{N}_$]*|0|[1-9]\d*`, 'uy');
const ONE_READING = 'strings that have one reading';

/**
 * Parses Python literals, and JSON with slips that can only mean one thing, such as a trailing comma. It never adds a
 * missing quote, comma or bracket, so cut-off text stays malformed.
 */
export class LooseParser extends JsonParser {
  /** How the text differed from strict JSON. */
  readonly slips = new Set<CoercionKind>();
  private readonly traits = new Set<StringTrait>();
  private hasSingleQuotes = false;
  private hasDoubledBracesInString = false;

  protected override end(): void {
    for (; this.peek() === '}' || this.peek() === ']'; this.at++) this.slips.add('extra_closer');
    super.end();
    if (this.hasTwoReadings()) {
      this.at = 0;
      throw this.unexpected(ONE_READING);
    }
    if (this.traits.has('raw_control')) this.slips.add('raw_control_character');
    // Python allows a trailing comma, so in a Python literal it is not a slip.
    if (this.slips.has('python_literal')) this.slips.delete('trailing_comma');
  }

  /** Whether the clues in different parts of the text conflict, so that a string could mean two things. */
  private hasTwoReadings(): boolean {
    const { traits, slips } = this;
    return (
      // Python prints its strings in single quotes. With none, `\x41` is more likely a backslash that was not escaped.
      (traits.has('python_escape') && !this.hasSingleQuotes) ||
      (traits.has('json_escape') && slips.has('python_literal')) ||
      (traits.has('raw_control') && traits.has('escaped_control')) ||
      // A template that doubles braces doubles them in its strings too.
      (slips.has('doubled_braces') && this.hasDoubledBracesInString)
    );
  }

  protected override value(): ExactJson {
    const next = this.peek();
    if (next === "'") return this.string();
    const word = PYTHON_WORDS.find(([spelling]) => this.text.startsWith(spelling, this.at));
    if (!word && next !== '(') return super.value();
    this.slips.add('python_literal');
    if (!word) return this.container(')');
    this.at += word[0].length;
    return word[1];
  }

  protected override key(): string {
    const next = this.peek();
    if (next === '"' || next === "'") return this.string();
    BARE_KEY().lastIndex = this.at;
    const key = BARE_KEY().exec(this.text)?.[0];
    // As a key, `True` could be "True" or "true".
    if (key === undefined || PYTHON_WORDS.some(([word]) => word === key)) throw this.unexpected('a key');
    this.slips.add('unquoted_key');
    this.at += key.length;
    return key;
  }

  protected override object(): Record<string, ExactJson> {
    if (this.peek() !== '{') return super.object();
    this.slips.add('doubled_braces');
    this.at++;
    const object = super.object();
    this.at++;
    if (this.peek() !== '}') throw this.unexpected('"}"');
    return object;
  }

  protected override continues(close: string): boolean {
    if (!super.continues(close)) return false;
    if (this.peek() !== close) return true;
    this.slips.add('trailing_comma');
    return false;
  }

  protected override string(): string {
    const { text, at: open } = this;
    const quote = text[open];
    if (quote === "'") {
      this.hasSingleQuotes = true;
      this.slips.add('python_literal');
    }
    let close = open + 1;
    for (; text[close] !== quote; close += text[close] === '\\' ? 2 : 1) {
      if (close >= text.length) throw cutOffProblem(text);
    }
    const value = unescapeLoosely(text.slice(open + 1, close), this.traits);
    if (value === undefined) throw this.unexpected(ONE_READING);
    this.hasDoubledBracesInString ||= value.includes('{{') || value.includes('}}');
    this.at = close + 1;
    return value;
  }
}
