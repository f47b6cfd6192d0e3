import { kindOf, MAX_DEPTH, put } from './value-kind.js';

/**
 * Replaces each lone surrogate in a value's strings and keys with U+FFFD. Slicing through an emoji leaves such a
 * surrogate, and providers reject a request that has one. A part that needs no change is not copied.
 */
export function wellFormed<T>(value: T): T {
  return isWellFormed(value, 0) ? value : (repaired(value, 0) as T);
}

function isWellFormed(value: unknown, depth: number): boolean {
  if (typeof value === 'string') return value.isWellFormed();
  if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return true;
  if (Array.isArray(value)) {
    for (const item of value) if (!isWellFormed(item, depth + 1)) return false;
  } else if (kindOf(value) === 'plain') {
    const fields = value as Record<string, unknown>;
    for (const key in fields) {
      const part = fields[key];
      if (!key.isWellFormed()) return false;
      if (typeof part === 'string' ? !part.isWellFormed() : typeof part === 'object' && !isWellFormed(part, depth + 1))
        return false;
    }
  }
  return true;
}

function repaired(value: unknown, depth: number): unknown {
  if (isWellFormed(value, depth)) return value;
  if (typeof value === 'string') return value.toWellFormed();
  if (Array.isArray(value)) return value.map((item) => repaired(item, depth + 1));
  const copy = {};
  for (const [key, part] of Object.entries(value as object)) put(copy, key.toWellFormed(), repaired(part, depth + 1));
  return copy;
}
