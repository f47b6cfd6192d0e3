import type { Limits } from './limits.js';

const QUOTE = 34;
const BACKSLASH = 92;
const ZERO = 48;

/**
 * `JSON.parse`, when one quick pass proves that it loses nothing: no key comes twice, every number prints as it was
 * written, and no limit is passed. Gives undefined otherwise, and for malformed text; the exact parser then decides.
 */
export function parseNatively(text: string, limits: Limits): unknown {
  let keys = 0;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      at = closingQuote(text, at);
      if (at < 0) return undefined;
    } else if (code === 58 /* : */) {
      keys++;
    } else if (code === 123 /* { */ || code === 91 /* [ */) {
      if (++depth > limits.maxDepth) return undefined;
    } else if (code === 125 /* } */ || code === 93 /* ] */) {
      depth--;
    } else if (code === 45 /* - */ || isDigit(code)) {
      at = plainNumberEnd(text, at, limits) - 1;
      if (at < 0) return undefined;
    }
  }
  if (depth !== 0) return undefined;
  try {
    const value: unknown = JSON.parse(text);
    return keys < 2 || countKeys(value as object) === keys ? value : undefined;
  } catch {
    return undefined;
  }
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
 * The end of the number at `start` if it is spelled just as its double prints, else -1. Up to 15 digits always
 * survive a double, so this is a matter of spelling: no exponent, no padding with zeros, not -0, not tiny.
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

function countKeys(container: object): number {
  let count = 0;
  if (Array.isArray(container)) {
    for (const item of container) if (typeof item === 'object' && item !== null) count += countKeys(item);
    return count;
  }
  for (const key in container) {
    const part = (container as Record<string, unknown>)[key];
    count += typeof part === 'object' && part !== null ? countKeys(part) + 1 : 1;
  }
  return count;
}
