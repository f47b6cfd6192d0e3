import { tokensIn, valueAt } from '../values/json-tokens.js';
import { withoutBackslashes } from './escapes.js';
import { REDACTED, unclosedStringIn } from './json-in-text.js';
import { MAX_ECHO_LENGTH } from './known-secrets.js';

const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

const NEXT_KEY = String.raw`(?:"[^"\n]{0,200}(?:"\s*(?::|$)|$)|'[^'\n]{0,200}(?:'\s*(?::|$)|$)|[\w$]{1,200}\s*[:=])`;
const CLOSED = String.raw`[}\])](?![^\s}\]),.;:"'\x60<\\…])`;

/** What follows a value that has ended: the next entry, a closing bracket, or the end of the text. */
const AFTER_ENTRY = new RegExp(String.raw`\s*(?:,\s*)?(?:$|${CLOSED})|\s*,\s*${NEXT_KEY}`, 'y');
/** What follows a string in a line of code or prose, as in `password = "x";`. */
const AFTER_STRING = /$|[\s,.;:)\]}>/\\`…]/y;
/** Where a value with a stray quote in it was probably meant to end. */
const MEANT_END = new RegExp(String.raw`["']\s*(?:,\s*${NEXT_KEY}|[}\]]|$)`);

/** How a call's arguments start, also in quotes, in a code block or in a tag. */
const OPENS_AS_CALL = /^\s{0,200}(?:```\w{0,20}|<[^<>]{0,200}>)?[\s"'[]{0,200}\{/;

function matchesAt(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Whether an object that looks complete has a quote too many or too few, so that no string's end can be trusted. */
function hasStrayQuote(text: string): boolean {
  const { length } = text.trimEnd();
  if (!OPENS_AS_CALL.test(text) || text[length - 1] !== '}') return false;
  // Objects may follow each other, one to a line. Anything else between them was meant to be inside a string.
  for (let at = text.indexOf('{'); at < length; ) {
    const { start, end } = valueAt(text, at);
    if (text[start] !== '{' && text[start] !== '}') return true;
    at = Math.max(end, start + 1);
  }
  return unclosedStringIn(text) !== undefined;
}

/** Where to stop hiding if a value's end is not known: at the end of a call, or in other text at the end of the line. */
function safeEnd(text: string, from: number): number {
  const lineEnd = OPENS_AS_CALL.test(text) ? -1 : text.indexOf('\n', from);
  return lineEnd < 0 ? text.length : lineEnd;
}

/** The strings and numbers in the text of a value, without its keys. */
function leavesOf(value: string): string[] {
  const unquoted = (token: string): string => withoutBackslashes(token.replace(/^["']|["']$/g, ''));
  if (!/^[[{]/.test(value)) return [unquoted(value)];
  const tokens = [...tokensIn(value, /["']|-?\d[\d.]*/g)];
  return tokens.filter(({ end }) => !matchesAt(/\s*:/y, value, end)).map(({ text }) => unquoted(text));
}

/** Guesses at the secret value with which some malformed text starts. */
function guessesAt(rest: string): string[] {
  const body = withoutBackslashes(rest.slice(0, MAX_ECHO_LENGTH)).replace(/^\s*["']/, '');
  const meant = MEANT_END.exec(body);
  return meant ? [body.slice(0, meant.index), ...body.slice(0, meant.index).split(/["']/)] : [body];
}

/** The pattern of a name, in which any character may be written as a `\u` escape. */
function namePattern(name: string): string {
  const escapeOf = (unit: string): string => `\\\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const spellings = (unit: string): string =>
    `(?:${escapeRegExp(unit)}|${escapeOf(unit)}|${escapeOf(unit.toUpperCase())})`;
  return name.split('').map(spellings).join('');
}

/** The names that `{ field }` rules give, and how to find their values in text. */
export class SecretFields {
  /** In lower case. */
  readonly names: ReadonlySet<string>;
  /** Matches any text in which `hideValues` may find something. */
  readonly hint: RegExp;
  /** One of the names as a key, up to where its value starts. */
  readonly #key: RegExp;
  readonly #escapedKey: RegExp;
  readonly #issue: RegExp;
  readonly #path: RegExp;
  readonly #onValue: (value: string) => void;

  /** @param onValue Called with each string and number that is hidden. */
  constructor(names: Iterable<string>, onValue: (value: string) => void) {
    this.names = new Set(names);
    this.#onValue = onValue;
    const name = `(?:${[...this.names].map(namePattern).join('|')})`;
    const startingEntry = String.raw`${name}(?<=[{,]\s*${name})`;
    const keys = [
      String.raw`(?<quoted>["']${name}["']\s*(?::|=>?)\s*|"${name}"\s+(?=")|${startingEntry}["']\s*:\s*)`,
      // A key without quotes counts where it starts an entry or has a quoted value, which leaves prose such as
      // "password: expected a string" alone. A value that starts with a backslash is met again once it is unescaped.
      String.raw`${startingEntry}\s*:\s*(?![\s\\])`,
      String.raw`(?<assigned>(?<![\w$-])${name}\s*[:=]\s*(?=["'][^\s,\]}]))`,
    ];
    this.#key = new RegExp(keys.join('|'), 'gi');
    const quote = String.raw`\\{1,15}["']`;
    const hidden = String.raw`(?:${quote})?${escapeRegExp(REDACTED)}(?:${quote})?(?:\s|\\{1,15}[nrt]){0,200}"?(?:[,}\]]|$)`;
    this.#escapedKey = new RegExp(String.raw`\\["']${name}${quote}\s*:(?!(?:\s|\\{1,15}[nrt]){0,200}${hidden})`, 'gi');
    const path = String.raw`(?<![\w$-])${name}(?:["'.[][^\s:]{0,120})?`;
    this.#issue = new RegExp(String.raw`(${path}: expected [^\n]{0,300}?, received )(?!nothing\.)[^\n]*`, 'gi');
    this.hint = new RegExp(`${this.#key.source}|${path}: expected `, 'i');
    this.#path = new RegExp(`${path}$`, 'i');
  }

  /** Whether a key is one of the names. */
  has(key: unknown): boolean {
    return typeof key === 'string' && this.names.has(key.toLowerCase());
  }

  /** Whether a path such as `cards[0].pin` leads to such a field, or through one. */
  isOnPath(path: unknown): boolean {
    return typeof path === 'string' && this.#path.test(path);
  }

  /**
   * Hides the value after each secret key. Inside the strings of valid JSON it does nothing: the caller passes each of
   * those separately.
   */
  hideValues(text: string): string {
    let result = '';
    let done = 0;
    let valid: boolean | undefined;
    let stray: boolean | undefined;
    for (const match of text.matchAll(this.#key)) {
      if (match.index < done) continue;
      valid ??= isJson(text);
      if (valid && !/^".*"\s*:\s*$/s.test(match[0])) continue;
      stray ??= !valid && hasStrayQuote(text);
      const start = match.index + match[0].length;
      const value = valueAt(text, start);
      const isQuoted = /["']/.test(text.charAt(start));
      const after = match.groups?.assigned ? AFTER_STRING : AFTER_ENTRY;
      const hasEnded = valid || (!stray && matchesAt(after, text, value.end));
      const end = hasEnded ? value.end : safeEnd(text, value.end);
      if (hasEnded || /["'[{]/.test(text.charAt(start)))
        leavesOf(text.slice(value.start, value.end)).forEach(this.#onValue);
      if (!hasEnded) guessesAt(text.slice(start, end)).forEach(this.#onValue);
      // A key without quotes may be inside a JSON string, which a new quote would end.
      const quote = match.groups?.quoted ? '"' : isQuoted ? text.charAt(start) : '';
      result += text.slice(done, start) + quote + REDACTED + quote;
      done = end;
    }
    result += text.slice(done);
    // An argument's issue quotes its value, which may be too short to be known as an echo.
    return result.includes(', received ') && !isJson(result) ? result.replace(this.#issue, `$1${REDACTED}.`) : result;
  }

  /** Hides what follows a key in escaped quotes, where unescaping the strings of the text did not get to its value. */
  hideEscapedValues(text: string): string {
    if (!text.includes('\\')) return text;
    let result = '';
    let done = 0;
    for (const match of text.matchAll(this.#escapedKey)) {
      if (match.index < done) continue;
      const start = match.index + match[0].length;
      result += text.slice(done, start) + REDACTED;
      done = safeEnd(text, start);
      guessesAt(text.slice(start, done)).forEach(this.#onValue);
    }
    return result + text.slice(done);
  }
}
