// Arguments and results are on record as text too: JSON, a Python or JavaScript literal, JSON quoted in JSON, or any of
// those cut off. These edit such text in place, where parsing it would fail or would change its digits.

import { replaceSpans, tokensIn, valueAt } from '../values/json-tokens.js';
import { withoutBackslashes } from './escapes.js';

/** What is written in place of a secret. */
export const REDACTED = '[redacted]';

const OPENS_AS_JSON = /^\s*(?:\[[\s[]*["'{]|\{\s*(?:["'{]|[\w$]+\s*:))/;
const STRING_BODY = String.raw`(?:[^"\\]|\\.){0,200}`;

/** Where the decoder (`arguments/json`) and `JSON.parse` quote a few characters of the text that they could not read. */
const EXCERPT = new RegExp(
  [
    `(?<=text that is cut off after ")${STRING_BODY}`,
    String.raw`(?<=^"|received ")${STRING_BODY}(?=" at character \d)`,
    String.raw`(?<=Unexpected token '.{1,2}', (?:\.\.\.)?").{0,60}?(?="(?:\.\.\.)? is not valid JSON)`,
  ].join('|'),
  'gs',
);
const HAS_EXCERPT = /cut off after "|" at character | is not valid JSON/;

/** Where the content starts of a string that is never closed, if the text has one. */
export function unclosedStringIn(text: string): number | undefined {
  for (const { start, isCutOff } of tokensIn(text, /["']/g)) if (isCutOff) return start + 1;
  return undefined;
}

/** The string or the bare word in the middle of which JSON is cut off. It is empty for any other text. */
export function cutOffValue(text: string): string {
  if (!OPENS_AS_JSON.test(text) || valueAt(text, 0).end < text.length) return '';
  let start = text.length;
  while (start > 0 && !/[\s"'{}[\],:]/.test(text.charAt(start - 1))) start--;
  return text.slice(unclosedStringIn(text) ?? start);
}

/** Hides what a syntax error quotes. That can be the middle of a secret, which no rule would recognise. */
export function withoutExcerpts(text: string): string {
  return HAS_EXCERPT.test(text) ? text.replace(EXCERPT, REDACTED) : text;
}

/**
 * Gives `rewrite` the content of each JSON string in `text` that has escapes or matches `wanted`, and writes back those
 * that it changes.
 */
export function rewriteStrings(text: string, wanted: RegExp | undefined, rewrite: (content: string) => string): string {
  const isWanted = (part: string): boolean => part.includes('\\') || (wanted !== undefined && part.search(wanted) >= 0);
  if (!isWanted(text)) return text;
  // Models also escape JSON as if it were in a string, and leave out that string's quotes.
  if (/^\s*[[{][\s[{]*\\"/.test(text)) {
    const content = withoutBackslashes(text);
    const rewritten = rewrite(content);
    return rewritten === content ? text : JSON.stringify(rewritten).slice(1, -1);
  }
  return replaceSpans(text, tokensIn(text, /"/g), ({ text: string, isCutOff }) => {
    const body = string.slice(1, isCutOff ? undefined : -1);
    if (!isWanted(body)) return undefined;
    const content = withoutBackslashes(body);
    const rewritten = rewrite(content);
    return rewritten === content ? undefined : JSON.stringify(rewritten).slice(0, isCutOff ? -1 : undefined);
  });
}
