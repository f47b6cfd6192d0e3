// Scans JSON text without parsing it, so digits stay as they were written. The text may also be cut off, or be a Python
// or JavaScript literal. Time is linear, and neither a long string nor deep nesting uses the stack.

/** Where something lies in a text: from `start` up to, but not including, `end`. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** A string with its quotes, or another piece of the text. */
export interface Token extends Span {
  readonly text: string;
  /** It is a string that has no closing quote. */
  readonly isCutOff: boolean;
}

const VALUE_START = /["'[\]{}]|[^\s"'[\]{},]+/g;
const STRUCTURE = /["'[\]{}]/g;

function isEscaped(text: string, at: number): boolean {
  let first = at;
  while (text[first - 1] === '\\') first--;
  return (at - first) % 2 === 1;
}

/**
 * The next match of a global `pattern` at or after `from`. If the match is a quote, the token is the whole string that
 * it opens. A pattern for the string itself would overflow the stack on one with millions of escapes.
 */
function nextToken(text: string, pattern: RegExp, from: number): Token | undefined {
  pattern.lastIndex = from;
  const match = pattern.exec(text);
  if (!match) return undefined;
  const { 0: found, index: start } = match;
  if (found !== '"' && found !== "'") return { text: found, start, end: start + found.length, isCutOff: false };
  let close = text.indexOf(found, start + 1);
  while (close > 0 && isEscaped(text, close)) close = text.indexOf(found, close + 1);
  // A last backslash is half an escape. Leaving it out keeps the rest of the string readable.
  const end = close > 0 ? close + 1 : text.length - Number(isEscaped(text, text.length));
  return { text: text.slice(start, end), start, end, isCutOff: close < 0 };
}

/** The matches of a global `pattern` outside strings. A quote that it matches opens a string, which is one token. */
export function* tokensIn(text: string, pattern: RegExp): Generator<Token> {
  for (let token = nextToken(text, pattern, 0); token; token = nextToken(text, pattern, token.end)) yield token;
}

/** The text with each of `spans`, which are in order, replaced by what `replace` gives. Undefined leaves it as it is. */
export function replaceSpans<S extends Span>(
  text: string,
  spans: Iterable<S>,
  replace: (span: S) => string | undefined,
): string {
  let result = '';
  let copied = 0;
  for (const span of spans) {
    const replacement = replace(span);
    if (replacement === undefined) continue;
    result += text.slice(copied, span.start) + replacement;
    copied = span.end;
  }
  return result + text.slice(copied);
}

/** The next value, past any spaces and commas. The span is empty if a closing bracket or the text's end comes first. */
export function valueAt(text: string, from: number): Span {
  let token = nextToken(text, VALUE_START, from);
  const start = token?.start ?? text.length;
  for (let depth = 0; token; token = nextToken(text, STRUCTURE, token.end)) {
    if (token.text === '[' || token.text === '{') depth++;
    else if (token.text === ']' || token.text === '}') depth--;
    if (depth <= 0) return { start, end: depth < 0 ? start : token.end };
  }
  return { start, end: text.length };
}
