import { kindOf, MAX_DEPTH, put } from './value-kind.js';

const LONE_SURROGATE = /\p{Surrogate}/gu;

/**
 * A value with U+FFFD for each half of a surrogate pair in its strings and keys, as `slice` leaves of an emoji.
 * Providers refuse a request that holds one. Whatever needs no change is the same object.
 */
export function wellFormed<T>(value: T, depth = 0): T {
  if (typeof value === 'string') return value.replace(LONE_SURROGATE, '\ufffd') as T;
  if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return value;
  const kind = kindOf(value);
  if (kind !== 'array' && kind !== 'plain') return value;
  const source = value as Record<string, unknown>;
  let copy: Record<string, unknown> | undefined;
  for (const key of Object.keys(source)) {
    const part = wellFormed(source[key], depth + 1);
    const name = kind === 'array' ? key : wellFormed(key);
    if (name === key && Object.is(part, source[key])) continue;
    copy ??= Object.assign(kind === 'array' ? [...(value as unknown[])] : { ...source }) as Record<string, unknown>;
    if (name !== key) delete copy[key];
    put(copy, name, part);
  }
  return (copy ?? value) as T;
}
