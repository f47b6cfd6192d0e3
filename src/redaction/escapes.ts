// Encoders disagree on which characters to escape, and one may run after another, so a secret has too many spellings
// to list. The text is unescaped instead. That needs no quotes, so it also works on text that can't be parsed.

import type { Span } from '../values/json-tokens.js';

const HEX = '[\\da-fA-F]';
const FOLLOWING = `%[89abAB]${HEX}`;
const BACKSLASHED = new RegExp(String.raw`\\(?:u${HEX}{4}|x${HEX}{2}|U000${HEX}{5}|[bfnrt]|[ -/:-@[-\x60{-~])`, 'g');
const PERCENT = `%[0-7]${HEX}|%[cdCD]${HEX}${FOLLOWING}|%[eE]${HEX}(?:${FOLLOWING}){2}|%[fF][0-4](?:${FOLLOWING}){3}`;
const ESCAPE = new RegExp(`${BACKSLASHED.source}|${PERCENT}`, 'g');
const CONTROLS: Readonly<Record<string, string>> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

/** How many times over a text may have been escaped, as a URL inside a URL inside JSON is three times. */
const MAX_ROUNDS = 8;

function characterOf(sequence: string): string {
  if (sequence[0] === '%') return Buffer.from(sequence.replaceAll('%', ''), 'hex').toString();
  if (sequence.length > 2) return String.fromCodePoint(Number.parseInt(sequence.slice(2), 16));
  return CONTROLS[sequence.charAt(1)] ?? sequence.charAt(1);
}

/** Undoes the escapes of JSON, Python and JavaScript once. What is no escape stays as it is. */
export function withoutBackslashes(text: string): string {
  return text.includes('\\') ? text.replace(BACKSLASHED, characterOf) : text;
}

/** A text, and then what each round of undoing its backslash and percent escapes leaves. */
export function readingsOf(text: string): string[] {
  const readings = [text];
  for (let last = text; readings.length <= MAX_ROUNDS && /[\\%]/.test(last); readings.push(last)) {
    const next = last.replace(ESCAPE, characterOf);
    if (next === last) break;
    last = next;
  }
  return readings;
}

/** Spans in order, with those that overlap made one. */
function merged(spans: readonly Span[]): Span[] {
  const result: Span[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (!last || last.end <= span.start) result.push(span);
    else result[result.length - 1] = { start: last.start, end: Math.max(last.end, span.end) };
  }
  return result;
}

/** Where in `text` the spans of its next reading lie. They must be in order, and apart. */
function tracedBack(text: string, spans: readonly Span[]): Span[] {
  const escapes = text.matchAll(ESCAPE);
  let next: RegExpExecArray | undefined = escapes.next().value;
  let shift = 0;
  const originOf = (index: number): number => {
    for (; next && next.index - shift < index; next = escapes.next().value)
      shift += next[0].length - characterOf(next[0]).length;
    return index + shift;
  };
  return spans.map(({ start, end }) => ({ start: originOf(start), end: originOf(end) }));
}

/** The places in `text` of all that `find` finds in any of its readings, in order and apart. */
export function findThroughEscapes(text: string, find: (reading: string) => readonly Span[]): Span[] {
  let spans: Span[] = [];
  for (const reading of readingsOf(text).reverse())
    spans = merged([...(spans.length > 0 ? tracedBack(reading, spans) : []), ...find(reading)]);
  return spans;
}
