/** Escapes that mean the same in JSON, Python and JavaScript. */
const COMMON: Readonly<Record<string, string>> = { '\\': '\\', '"': '"', n: '\n', r: '\r', t: '\t' };
/** Escapes that only JSON writes. */
const JSON_ONLY: Readonly<Record<string, string>> = { '/': '/', b: '\b', f: '\f' };
const ESCAPE = /\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)/gs;
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that JSON wants escaped.
const CONTROL = /[\x00-\x1f]/;
const UNESCAPED_DRIVE = /^[a-z]:\\[^\\]/i;

/** A clue in a string about how the text was written. `LooseParser` refuses a text whose clues conflict. */
export type StringTrait = 'json_escape' | 'python_escape' | 'escaped_control' | 'raw_control';

/**
 * Unescapes the body of a string in a text that is not strict JSON, and adds its clues to `traits`. Returns undefined
 * if a backslash may have been meant literally. That is true of every escape that neither JSON nor Python's `repr`
 * writes, such as the `\v` in `D:\videos`.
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
