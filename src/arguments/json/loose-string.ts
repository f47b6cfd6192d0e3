/** Escapes that mean the same in JSON, Python and JavaScript. */
const COMMON: Readonly<Record<string, string>> = { '\\': '\\', '"': '"', n: '\n', r: '\r', t: '\t' };
/** Escapes that only JSON writes. */
const JSON_ONLY: Readonly<Record<string, string>> = { '/': '/', b: '\b', f: '\f' };
const ESCAPE = /\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)/gs;
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that JSON wants escaped.
const CONTROL = /[\x00-\x1f]/;
const UNESCAPED_DRIVE = /^[a-z]:\\[^\\]/i;

/** What one string shows of how its text was written. */
export type StringTrait = 'json_escape' | 'python_escape' | 'escaped_control' | 'raw_control';

/**
 * The value of the text between a string's quotes, in a text that is not strict JSON. Its traits are added to `traits`.
 * Gives undefined if a backslash in it may have been meant as a backslash. That is so for every escape that neither
 * JSON nor Python's `repr` writes, such as the `\v` of `D:\videos`.
 */
export function unescapeLoosely(body: string, traits: Set<StringTrait>): string | undefined {
  const hasRawControl = CONTROL.test(body);
  if (hasRawControl) traits.add('raw_control');
  let hasOneReading = !UNESCAPED_DRIVE.test(body);
  const text = body.replace(ESCAPE, (_, code: string) => {
    // Whoever left a line break unescaped may have left a backslash unescaped too.
    if (hasRawControl && code !== '"' && code !== "'") hasOneReading = false;
    const character = characterFor(code, traits);
    if (character === undefined) hasOneReading = false;
    return character ?? '';
  });
  return hasOneReading ? text : undefined;
}

function characterFor(code: string, traits: Set<StringTrait>): string | undefined {
  if (code.length > 1) {
    if (code[0] !== 'u') traits.add('python_escape');
    const point = Number.parseInt(code.slice(1), 16);
    return point <= 0x10ffff ? String.fromCodePoint(point) : undefined;
  }
  if ('nrt'.includes(code)) traits.add('escaped_control');
  if (code in JSON_ONLY) traits.add('json_escape');
  if (code !== "'") return COMMON[code] ?? JSON_ONLY[code];
  traits.add('python_escape');
  return code;
}
