// Arguments and results are on record as text too: JSON, a Python or JavaScript literal, JSON quoted in JSON, or any of those cut off.
// These edit such text in place, where parsing it would fail or would change its digits.

// The closing quote is optional, which takes in cut-off text and keeps the scan linear.
const JSON_STRING = /"([^"\\]*(?:\\.[^"\\]*)*)("?)/gs;
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|'[^'\\]*(?:\\.[^'\\]*)*'?|[[\]{}]|[^\s"'[\]{},]+/gs;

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
  return text.replace(JSON_STRING, (whole, body: string, close: string) => {
    const content = body.includes('\\') ? unescaped(body) : undefined;
    if (content === undefined) return whole;
    const rewritten = rewrite(content);
    return rewritten === content ? whole : `${JSON.stringify(rewritten).slice(0, -1)}${close}`;
  });
}

function endOfValue(text: string, start: number): number {
  let depth = 0;
  TOKEN.lastIndex = start;
  for (let token = TOKEN.exec(text); token; token = TOKEN.exec(text)) {
    if (token[0] === '[' || token[0] === '{') depth++;
    else if (token[0] === ']' || token[0] === '}') depth--;
    if (depth <= 0) return depth < 0 ? token.index : TOKEN.lastIndex;
  }
  return text.length;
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
    const end = endOfValue(text, start);
    const body = text.slice(start, end).replace(/^["']|["']$/g, '');
    // A key without quotes may be inside a JSON string, which a new quote would end.
    const quote = match[1] ? '"' : (/["']/.exec(text.charAt(start))?.[0] ?? '');
    result += text.slice(done, start) + quote + replace(unescaped(body) ?? body) + quote;
    done = end;
  }
  return result + text.slice(done);
}
