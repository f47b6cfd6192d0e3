import { closingQuote } from '../../../arguments/json/scan-json.js';

// Finds values in JSON text without reading them, so that one can be taken out or replaced with all else untouched.
// Every function here expects text that `JSON.parse` has accepted.

/** Where a value lies in a text: from `start` up to, but not including, `end`. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

const NOT_SPACE = /\S/g;
const SCALAR_END = /[\s,\]}]|$/g;
const STRUCTURE = /["[\]{}]/g;

function next(pattern: RegExp, text: string, from: number): number {
  pattern.lastIndex = from;
  return (pattern.exec(text) as RegExpExecArray).index;
}

function valueAt(text: string, from: number): Span {
  const start = next(NOT_SPACE, text, from);
  if (text[start] === '"') return { start, end: closingQuote(text, start) + 1 };
  if (text[start] !== '{' && text[start] !== '[') return { start, end: next(SCALAR_END, text, start) };
  let end = start + 1;
  for (let depth = 1; depth > 0; end++) {
    end = next(STRUCTURE, text, end);
    if (text[end] === '"') end = closingQuote(text, end);
    else depth += text[end] === '{' || text[end] === '[' ? 1 : -1;
  }
  return { start, end };
}

/** The items of an array, or an object's keys and values in turn. */
function partsOf(text: string, container: Span): Span[] {
  const parts: Span[] = [];
  if (next(NOT_SPACE, text, container.start + 1) === container.end - 1) return parts;
  for (let separator = container.start; separator < container.end - 1; ) {
    const part = valueAt(text, separator + 1);
    parts.push(part);
    separator = next(NOT_SPACE, text, part.end);
  }
  return parts;
}

/** The value at a path of keys, if there is one. Of a repeated key the last counts, as it does for `JSON.parse`. */
export function spanAt(text: string, within: Span | undefined, ...path: readonly string[]): Span | undefined {
  let span = within;
  for (const key of path) {
    if (!span || text[span.start] !== '{') return undefined;
    const parts = partsOf(text, span);
    const index = parts.findLastIndex(
      ({ start, end }, place) => place % 2 === 0 && JSON.parse(text.slice(start, end)) === key,
    );
    span = index < 0 ? undefined : parts[index + 1];
  }
  return span;
}

/** The JSON-RPC messages of a text: the one that it is, or each of a batch. */
export function messageSpans(text: string): Span[] {
  const whole = valueAt(text, 0);
  return text[whole.start] === '[' ? partsOf(text, whole) : [whole];
}
