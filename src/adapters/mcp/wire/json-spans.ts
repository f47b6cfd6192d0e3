import { type Span, valueAt } from '../../../values/json-tokens.js';

// Finds values in JSON text without reading them, so that one can be taken out or replaced with all else untouched.
// Every function here expects text that `JSON.parse` has accepted.

/** The items of an array, or an object's keys and values in turn. */
function partsOf(text: string, { start }: Span): Span[] {
  const parts: Span[] = [];
  for (let part = valueAt(text, start + 1); part.end > part.start; ) {
    const isKey = text[start] === '{' && parts.length % 2 === 0;
    parts.push(part);
    part = valueAt(text, isKey ? text.indexOf(':', part.end) + 1 : part.end);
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
