import { hasTooManyDigits, type Limits } from '../limits.js';
import { depthProblem, digitsProblem } from './text-problems.js';

/** Longer text is scanned for limits before it is parsed. For shorter text, the scan would save nothing. */
export const LARGE_TEXT = 32_768;

const QUOTE = 34;
const BACKSLASH = 92;
const ZERO = 48;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;

/**
 * Scans JSON text once, without building a value. Returns the number of keys, or -1 if a number's spelling matters or
 * the text is clearly not JSON. Throws a `Problem` if the text exceeds the limit on depth or digits.
 */
export function scanJson(text: string, limits: Limits, startDepth = 0): number {
  let keys = 0;
  let depth = startDepth;
  let isPlain = true;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === 44 /* , */ || code <= 32) continue;
    if (code === QUOTE) {
      at = closingQuote(text, at);
      if (at < 0) return -1;
    } else if (code === 58 /* : */) {
      keys++;
    } else if (code === 123 /* { */ || code === 91 /* [ */) {
      if (++depth > limits.maxDepth) throw depthProblem(limits);
    } else if (code === 125 /* } */ || code === 93 /* ] */) {
      depth--;
    } else if (startsNumber(code)) {
      // Single digits, as in `[1,2,3]`, give the most numbers for a text's size, so they get a fast path.
      if (code !== 45 && text.charCodeAt(at + 1) === 44) continue;
      const end: number = isPlain ? plainNumberEnd(text, at, limits) : -1;
      isPlain = end > 0;
      at = (isPlain ? end : numberEnd(text, at, limits)) - 1;
    } else if (code === 39 /* ' */ || code === 96 /* ` */) {
      return -1;
    }
  }
  return isPlain && depth === startDepth ? keys : -1;
}

/** Whether a character can be the first of a number. */
export function startsNumber(code: number): boolean {
  return code === 45 /* - */ || isDigit(code);
}

/** The JSON number at `start`, if there is one. Throws a `Problem` past the limit on digits. */
export function numberAt(text: string, start: number, limits: Limits): string | undefined {
  NUMBER.lastIndex = 0;
  // Read only enough of the text to tell that a number is too long.
  const spelling = NUMBER.exec(text.slice(start, start + limits.maxDigits + 40))?.[0];
  if (spelling !== undefined && hasTooManyDigits(spelling, limits)) throw digitsProblem(spelling, limits);
  return spelling;
}

/** Steps over a number of any spelling. Only one that is long or has an exponent needs a look at the limit. */
function numberEnd(text: string, start: number, limits: Limits): number {
  let at = start + 1;
  for (; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if ((code | 32) === 101 /* e */ || at - start >= limits.maxDigits)
      return start + (numberAt(text, start, limits)?.length ?? 1);
    if (!isDigit(code) && code !== 46 /* . */) break;
  }
  return at;
}

/** The index of the quote that closes the JSON string opened at `open`, or -1. */
export function closingQuote(text: string, open: number): number {
  let at = text.indexOf('"', open + 1);
  while (at > 0 && text.charCodeAt(at - 1) === BACKSLASH) {
    let start = at - 1;
    while (text.charCodeAt(start - 1) === BACKSLASH) start--;
    if ((at - start) % 2 === 0) break;
    at = text.indexOf('"', at + 1);
  }
  return at;
}

/**
 * Returns the end of the number at `start` if its double prints with the same spelling, and otherwise -1. Up to 15
 * digits always survive in a double, so only the spelling is checked: no exponent, no padding zeros, not -0, and not so
 * small that it prints with an exponent.
 */
export function plainNumberEnd(text: string, start: number, limits: Limits): number {
  const first = text.charCodeAt(start) === 45 ? start + 1 : start;
  const stop = Math.min(text.length, first + 17);
  let at = first;
  while (at < stop && isDigit(text.charCodeAt(at))) at++;
  let digits = at - first;
  const startsWithZero = text.charCodeAt(first) === ZERO;
  if (digits === 0 || (startsWithZero && digits > 1)) return -1;
  if (at < stop && text.charCodeAt(at) === 46 /* . */) {
    const point = at++;
    while (at < stop && isDigit(text.charCodeAt(at))) at++;
    if (at === point + 1 || text.charCodeAt(at - 1) === ZERO) return -1;
    if (startsWithZero && text.startsWith('.000000', point)) return -1;
    digits += at - point - 1;
  } else if (startsWithZero && first > start) {
    return -1;
  }
  const hasExponent = at < text.length && (text.charCodeAt(at) | 32) === 101; /* e */
  return hasExponent || digits > 15 || digits > limits.maxDigits ? -1 : at;
}

function isDigit(code: number): boolean {
  return code >= ZERO && code <= 57;
}
