import { isTooLarge, type Limits } from '../limits.js';
import { LARGE_TEXT, plainNumberEnd, scanJson, startsNumber } from './scan-json.js';

/**
 * The fast path. It uses `JSON.parse` on an array or object, if that provably loses nothing: no key is repeated, every
 * number prints as it was written, and no limit is exceeded. Otherwise, and for malformed text, it returns undefined,
 * and the caller uses the exact parser. For a large text it may throw a limit's `Problem`.
 */
export function parseNatively(text: string, limits: Limits): object | undefined {
  const opens = text.charCodeAt(0) === 123 /* { */ || /^\s*[[{]/.test(text);
  if (!opens || isTooLarge(text, limits)) return undefined;
  const isLarge = text.length > LARGE_TEXT;
  const keysInText = isLarge ? scanJson(text, limits) : countKeysByColon(text, limits);
  if (keysInText < 0) return undefined;
  try {
    const value: object = JSON.parse(text);
    listsHoldNumbers = false;
    const keys = countKeys(value, limits.maxDepth);
    if (keys === keysInText && (isLarge || !listsHoldNumbers)) return value;
    return !isLarge && keys === scanJson(text, limits) ? value : undefined;
  } catch {
    return undefined;
  }
}

/**
 * A cheaper `scanJson` for small text, which does not track strings. It counts the colons that could follow a key, and
 * returns -1 if a number after a colon is not plain. A colon inside a string can only raise the count. So if the count
 * equals the number of parsed keys, no key was repeated. It does not see numbers in arrays.
 */
function countKeysByColon(text: string, limits: Limits): number {
  let keys = 0;
  for (let at = text.indexOf(':'); at > 0; at = text.indexOf(':', at + 1)) {
    const before = text.charCodeAt(at - 1);
    if (before !== 34 /* " */ && before > 32) continue;
    keys++;
    while (at + 1 < text.length && text.charCodeAt(at + 1) <= 32) at++;
    if (startsNumber(text.charCodeAt(at + 1)) && plainNumberEnd(text, at + 1, limits) < 0) return -1;
  }
  return keys;
}

/** The second result of `countKeys`, kept here so that the walk allocates nothing. */
let listsHoldNumbers = false;

/** Counts the keys at every depth. Returns NaN, which equals no count, if the value nests deeper than `levels`. */
function countKeys(container: object, levels: number): number {
  if (levels < 1) return Number.NaN;
  let count = 0;
  if (Array.isArray(container)) {
    for (const item of container) {
      if (typeof item === 'number') listsHoldNumbers = true;
      else if (typeof item === 'object' && item !== null) count += countKeys(item, levels - 1);
    }
    return count;
  }
  for (const key in container) {
    const part = (container as Record<string, unknown>)[key];
    count += typeof part === 'object' && part !== null ? countKeys(part, levels - 1) + 1 : 1;
  }
  return count;
}
