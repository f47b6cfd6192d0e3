import { checkKeys } from '../values/check-options.js';

/** Limits on the size of a call's arguments. Input that exceeds a limit is refused with the code `limit`. */
export interface Limits {
  /** The maximum size of the text, in UTF-8 bytes. Defaults to 16 MiB. */
  readonly maxBytes: number;
  /** The maximum depth of nested arrays and objects, including those inside quoted JSON. Defaults to 128. */
  readonly maxDepth: number;
  /** The maximum number of digits in a number, and the largest exponent. Defaults to 1,000. */
  readonly maxDigits: number;
}

/** The limits that apply unless a tool sets its own. */
export const DEFAULT_LIMITS: Limits = { maxBytes: 16 * 1024 * 1024, maxDepth: 128, maxDigits: 1000 };

/** Returns the defaults with `overrides` applied. Throws a TypeError for an unknown name or an invalid value. */
export function resolveLimits(overrides: Partial<Limits> = {}): Limits {
  const given = Object.entries(overrides).filter(([, value]) => value !== undefined);
  if (given.length === 0) return DEFAULT_LIMITS;
  const limits: Limits = { ...DEFAULT_LIMITS, ...Object.fromEntries(given) };
  checkKeys('limits', limits, { maxBytes: 1, maxDepth: 1, maxDigits: 1 }, 'strict');
  for (const [name, value] of given) {
    if (typeof value !== 'number' || !(value >= 1)) throw new TypeError(`limits.${name} must be a number, 1 or more.`);
  }
  return limits;
}

/** Whether the text is larger than `maxBytes` in UTF-8. It is only encoded if its length does not settle that. */
export function isTooLarge(text: string, { maxBytes }: Limits): boolean {
  if (text.length * 3 <= maxBytes) return false;
  return text.length > maxBytes || new TextEncoder().encodeInto(text, new Uint8Array(maxBytes)).read < text.length;
}

/** Whether a number in decimal notation has more digits, or a larger exponent, than `maxDigits`. */
export function hasTooManyDigits(text: string, { maxDigits }: Limits): boolean {
  // Beside its digits a number has at most two signs, a point, an `e` and a short exponent.
  if (text.length > maxDigits + 32) return true;
  const marker = text.search(/e/i);
  if (marker >= 0 && Math.abs(Number(text.slice(marker + 1))) > maxDigits) return true;
  return text.length > maxDigits && (marker < 0 ? text : text.slice(0, marker)).replace(/\D/g, '').length > maxDigits;
}
