// Arguments and results are on record as text too: JSON, a Python or JavaScript literal, JSON quoted in JSON, or any of those cut off.
// These edit such text in place, where parsing it would fail or would change its digits.

import { replaceSpans, tokensIn, valueAt } from '../values/json-tokens.js';

function unescaped(body: string): string | undefined {
  try {
    return JSON.parse(`"${body}"`);
  } catch {
    return undefined;
  }
}

/** Gives `rewrite` the content of each JSON string in `text` that has escapes, and writes back those that it changes. */
export function rewriteEscapedStrings(text: string, rewrite: (content: string) => string): string {
  if (!text.includes('\\')) return text;
  return replaceSpans(text, tokensIn(text, /"/g), ({ text: string, isCutOff }) => {
    const content = string.includes('\\') ? unescaped(string.slice(1, isCutOff ? undefined : -1)) : undefined;
    const rewritten = content === undefined ? undefined : rewrite(content);
    return rewritten === content ? undefined : JSON.stringify(rewritten).slice(0, isCutOff ? -1 : undefined);
  });
}

/**
 * The pattern of a key among `names`, up to where its value starts. A key without quotes counts where it starts an
 * entry or has a quoted value, which leaves prose such as "password: expected a string" alone.
 */
export function fieldKeyPattern(names: string): RegExp {
  const quoted = String.raw`(["'])(?:${names})\1\s*:\s*`;
  // A value that starts with a backslash is inside a JSON string, and is met again once that is unescaped.
  const startingEntry = String.raw`(?:${names})(?<=[{,]\s*(?:${names}))\s*:\s*(?![\s\\])`;
  const beforeString = String.raw`(?<![\w$-])(?:${names})\s*[:=]\s*(?=["'][^\s,\]}])`;
  return new RegExp(`${quoted}|${startingEntry}|${beforeString}`, 'gi');
}

/** Replaces the value after each match of `key`, which `fieldKeyPattern` made. */
export function replaceFieldValues(text: string, key: RegExp, replace: (value: string) => string): string {
  let result = '';
  let done = 0;
  for (const match of text.matchAll(key)) {
    if (match.index < done) continue;
    const start = match.index + match[0].length;
    const { end } = valueAt(text, start);
    const body = text.slice(start, end).replace(/^["']|["']$/g, '');
    // A key without quotes may be inside a JSON string, which a new quote would end.
    const quote = match[1] ? '"' : (/["']/.exec(text.charAt(start))?.[0] ?? '');
    result += text.slice(done, start) + quote + replace(unescaped(body) ?? body) + quote;
    done = end;
  }
  return result + text.slice(done);
}
